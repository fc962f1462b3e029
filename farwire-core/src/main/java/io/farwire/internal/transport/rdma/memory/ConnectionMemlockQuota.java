package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import java.util.concurrent.atomic.AtomicLong;

/** The memory that is locked for one connection alone. */
public final class ConnectionMemlockQuota implements MemlockQuota {
    private final NodeMemlockQuota nodeQuota;
    private final long limit;
    private final EventLoop loop;
    private final Counters counters;
    private final AtomicLong used = new AtomicLong();
    private final CoalescingTask changed;
    private long published;

    public ConnectionMemlockQuota(NodeMemlockQuota nodeQuota, long limit, EventLoop loop, Counters counters) {
        this.nodeQuota = nodeQuota;
        this.limit = limit;
        this.loop = loop;
        this.counters = counters;
        changed = new CoalescingTask(loop, this::publish);
    }

    @Override
    public boolean hasSpace(long bytes, Need need) {
        return fits(bytes) && nodeQuota.hasSpace(bytes, need);
    }

    private boolean fits(long bytes) {
        return bytes <= limit - used.get();
    }

    @Override
    public synchronized boolean tryCharge(long bytes, Need need) {
        if (!fits(bytes) || !nodeQuota.tryCharge(bytes, need)) {
            return false;
        }
        count(bytes);
        return true;
    }

    @Override
    public void refund(long bytes, Need need) {
        nodeQuota.refund(bytes, need);
        count(-bytes);
    }

    /** Counts, until {@code scope} ends, memory for which the node is charged by other means. */
    public void include(long bytes, RefCountedScope scope) throws FarwireException {
        if (!fits(bytes)) {
            throw shortage(bytes, Need.ESSENTIAL);
        }
        scope.onRelease(() -> count(-bytes));
        count(bytes);
    }

    private void count(long bytes) {
        used.addAndGet(bytes);
        if (loop.inLoop()) {
            publish();
        } else {
            changed.raise();
        }
    }

    /** Only the loop may write a connection's counters. */
    private void publish() {
        long now = used.get();
        counters.add(Metric.REGISTERED_BYTES, now - published);
        published = now;
    }

    @Override
    public FarwireException shortage(long bytes, Need need) {
        return fits(bytes)
                ? nodeQuota.shortage(bytes, need)
                : new FarwireException(
                        FarwireException.Code.NO_MEMORY,
                        "Cannot lock %d more bytes of memory: this connection has locked %d of the %d that it may. Raise rdma.max-locked-per-connection."
                                .formatted(bytes, used.get(), limit));
    }
}
