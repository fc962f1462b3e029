package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** What the RDMA links of one loop share. */
public final class RdmaLoopContext implements AutoCloseable {
    private static final int LAST_POLLS = 250;
    private static final long LAST_POLL_NANOS = 1_000_000;

    private final EventLoop loop;
    private final Map<OpenDevice, CompletionQueuePool> queues = new LinkedHashMap<>();
    private final Map<Object, OffLoopWatch> watches = new LinkedHashMap<>();
    private final Set<LinkRelease> releasing = new LinkedHashSet<>();
    private final Set<RdmaLink> lingering = new LinkedHashSet<>();
    private final Set<RefCountedScope> kept = new LinkedHashSet<>();

    private RdmaLoopContext(EventLoop loop) {
        this.loop = loop;
    }

    public static RdmaLoopContext of(EventLoop loop) {
        return loop.local(RdmaLoopContext.class, () -> new RdmaLoopContext(loop));
    }

    /** A completion queue with space for {@code entries}, which are reserved until {@code user} ends. */
    CompletionPoller reserve(OpenDevice card, int entries, RefCountedScope user) {
        return queues.computeIfAbsent(card, _ -> new CompletionQueuePool(loop, card, () -> queues.remove(card)))
                .reserve(entries, user);
    }

    /** Watches a descriptor of {@code owner}'s, which other loops may watch too, until the loop ends.
     *
     * @param reader has a worker read it, and run its argument afterwards
     */
    public void watch(Object owner, int descriptor, Consumer<Runnable> reader) {
        watches.computeIfAbsent(owner, _ -> new OffLoopWatch(loop, descriptor, reader).start());
    }

    /** Takes over a reference, until {@link #release} or the loop's end. */
    public void keep(RefCountedScope hold) {
        kept.add(hold);
    }

    public void release(RefCountedScope hold) {
        if (kept.remove(hold)) {
            hold.release();
        }
    }

    /** The links that have been closed, and are still sending their last packets. */
    Set<RdmaLink> lingering() {
        return lingering;
    }

    Set<LinkRelease> releasing() {
        return releasing;
    }

    /** A process often ends right after its last connection, whose final frames get a moment to leave. */
    @Override
    public void close() {
        watches.values().forEach(OffLoopWatch::close);
        for (int polls = 0; polls < LAST_POLLS && !lingering.isEmpty(); polls++) {
            List.copyOf(lingering).forEach(RdmaLink::lingerWithoutLoop);
            if (!lingering.isEmpty()) {
                loop.poller().poll(LAST_POLL_NANOS);
            }
        }
        List.copyOf(lingering).forEach(RdmaLink::abort);
        while (!releasing.isEmpty()) {
            releasing.iterator().next().finish();
        }
        List.copyOf(kept).forEach(this::release);
        new ArrayList<>(queues.values()).forEach(CompletionQueuePool::close);
    }
}
