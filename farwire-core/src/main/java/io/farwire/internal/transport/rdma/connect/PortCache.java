package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.route.HostPorts;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Looks at the machine for each new connection. That is slow, so a burst of connections shares a few looks. */
public final class PortCache {
    private final Fabric fabric;
    private final AtomicLong begun = new AtomicLong();
    private long latestLook;
    private @Nullable HostPorts latest;

    public PortCache(Fabric fabric) {
        this.fabric = fabric;
    }

    /** The present moment, for {@link #since}. */
    long now() {
        return begun.get();
    }

    /** The machine as a look found it that began after {@code moment}. Only for a worker. */
    synchronized HostPorts since(long moment) {
        if (latest == null || latestLook <= moment) {
            long look = begun.incrementAndGet();
            latest = HostPorts.of(fabric);
            latestLook = look;
        }
        return latest;
    }
}
