package io.farwire.internal.rdma;

import io.farwire.internal.card.Fabric;
import io.farwire.internal.route.Machine;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Looks at the machine for each new connection. That is slow, so a burst of connections shares a few looks. */
final class Survey {
    private final Fabric fabric;
    private final AtomicLong begun = new AtomicLong();
    private long latestLook;
    private @Nullable Machine latest;

    Survey(Fabric fabric) {
        this.fabric = fabric;
    }

    /** The present moment, for {@link #since}. */
    long now() {
        return begun.get();
    }

    /** The machine as a look found it that began after {@code moment}. Only for a worker. */
    synchronized Machine since(long moment) {
        if (latest == null || latestLook <= moment) {
            long look = begun.incrementAndGet();
            latest = Machine.of(fabric);
            latestLook = look;
        }
        return latest;
    }
}
