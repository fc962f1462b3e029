package io.farwire.internal.runtime.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.failure.Failures;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the operations that wait in one queue take of their node's budget. All queues together get a quarter of it, or half from callers
 * that could not wait themselves. Each may always have a little, so that one stuck peer refuses nothing to the others. Any thread may use it.
 */
public final class WaitingBytes {
    /** The least that an operation counts, for its objects on the heap. */
    public static final int LEAST = 512;

    private final MemoryBudget budget;
    private final AtomicLong own = new AtomicLong();

    public WaitingBytes(MemoryBudget budget) {
        this.budget = budget;
    }

    public static long weight(long payloadBytes) {
        return LEAST + payloadBytes;
    }

    public static FarwireException exhausted() {
        return Failures.undelivered(
                FarwireException.Code.LIMIT,
                "The operations that wait for room take half of the node's memory budget. Wait for some to end, or raise max-memory.");
    }

    public boolean tryAdd(long weight, boolean callerMayBlock) {
        long ofNode = budget.waiting.add(weight);
        boolean fits = own.addAndGet(weight) <= MemoryBudget.LEAST_SHARE_BYTES
                || (callerMayBlock ? ofNode <= budget.limit() / 4 : ofNode <= budget.limit() / 2 || ofNode == weight);
        if (!fits) {
            remove(weight);
        }
        return fits;
    }

    /** Whether a caller that has been waiting can go on: there is room, or nothing of this queue's is left to make any. */
    public boolean hasRoomFor(long weight) {
        return own.get() == 0 || budget.waiting.isAtMost(budget.limit() / 4 - weight);
    }

    /** For a caller that has waited for {@link #hasRoomFor}. */
    public void add(long weight) {
        budget.waiting.add(weight);
        own.addAndGet(weight);
    }

    public void remove(long weight) {
        budget.waiting.subtract(weight);
        own.addAndGet(-weight);
        if (!budget.onLessWaiting.isEmpty()) {
            budget.onLessWaiting.forEach(Runnable::run);
        }
    }

    /** Runs the listener whenever any of the node's queues gives bytes back, on that thread. It must not block. */
    public void watch(Runnable listener) {
        budget.onLessWaiting.add(listener);
    }

    public void stopWatching(Runnable listener) {
        budget.onLessWaiting.remove(listener);
    }

    public long total() {
        return own.get();
    }
}
