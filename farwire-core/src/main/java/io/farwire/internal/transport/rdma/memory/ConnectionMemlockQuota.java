package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.transport.LinkContext;
import java.util.concurrent.atomic.AtomicLong;

/** The memory that is locked for one connection alone. */
public final class ConnectionMemlockQuota implements MemlockQuota {
    private final NodeMemlockQuota budget;
    private final long limit;
    private final LinkContext context;
    private final AtomicLong used = new AtomicLong();
    private final CoalescingTask changed;
    private long published;

    public ConnectionMemlockQuota(NodeMemlockQuota budget, long limit, LinkContext context) {
        this.budget = budget;
        this.limit = limit;
        this.context = context;
        changed = new CoalescingTask(context.loop(), this::publish);
    }

    @Override
    public boolean hasSpace(long bytes, Need need) {
        return fits(bytes) && budget.hasSpace(bytes, need);
    }

    private boolean fits(long bytes) {
        return bytes <= limit - used.get();
    }

    @Override
    public synchronized boolean tryCharge(long bytes, Need need) {
        if (!fits(bytes) || !budget.tryCharge(bytes, need)) {
            return false;
        }
        count(bytes);
        return true;
    }

    @Override
    public void refund(long bytes, Need need) {
        budget.refund(bytes, need);
        count(-bytes);
    }

    /** Counts, until {@code holds} ends, memory for which the node is charged by other means. */
    public void include(long bytes, RefCountedScope holds) throws FarwireException {
        if (!fits(bytes)) {
            throw shortage(bytes, Need.ESSENTIAL);
        }
        count(bytes);
        holds.onRelease(() -> count(-bytes));
    }

    private void count(long bytes) {
        used.addAndGet(bytes);
        if (context.loop().inLoop()) {
            publish();
        } else {
            changed.raise();
        }
    }

    /** Only the loop may write a connection's counters. */
    private void publish() {
        long now = used.get();
        context.counters().add(Metric.REGISTERED_BYTES, now - published);
        published = now;
    }

    @Override
    public FarwireException shortage(long bytes, Need need) {
        return fits(bytes)
                ? budget.shortage(bytes, need)
                : new FarwireException(
                        FarwireException.Code.NO_MEMORY,
                        "Cannot lock %d more bytes of memory: this connection has locked %d of the %d that it may. Raise rdma.max-locked-per-connection."
                                .formatted(bytes, used.get(), limit));
    }
}
