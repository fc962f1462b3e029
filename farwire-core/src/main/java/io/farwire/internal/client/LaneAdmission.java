package io.farwire.internal.client;

import io.farwire.Priority;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.WaitingBytes;

/**
 * Admits one lane's calls within the memory budget, and holds their threads in order while there is no room. Each lane
 * has its own, so that a heartbeat does not wait behind bulk data. Any thread may use it.
 */
final class LaneAdmission {

    private final Priority priority;
    private final EventLoop loop;
    private final WaitingBytes bytes;
    private final WaitQueue callers;
    private final Runnable offer;

    LaneAdmission(Priority priority, EventLoop loop, MemoryBudget budget) {
        this.priority = priority;
        this.loop = loop;
        this.bytes = new WaitingBytes(budget);
        this.callers = new WaitQueue(loop, null);
        this.offer = callers::offer;
    }

    Priority priority() {
        return priority;
    }

    boolean tryReserve(long weight, boolean callerMayBlock) {
        return (!callerMayBlock || callers.isEmpty()) && bytes.tryAdd(weight, callerMayBlock);
    }

    WaitQueue.Outcome reserve(long weight, long deadline) throws InterruptedException {
        if (!callers.enter(deadline - loop.nanoTime())) {
            return WaitQueue.Outcome.TIMED_OUT;
        }
        try {
            // The room may come from another queue, while this one's requests stay unanswered.
            bytes.watch(offer);
            WaitQueue.Outcome outcome = callers.take(() -> bytes.hasRoomFor(weight), deadline - loop.nanoTime());
            if (outcome == WaitQueue.Outcome.TAKEN) {
                bytes.add(weight);
            }
            return outcome;
        } finally {
            bytes.stopWatching(offer);
            callers.leave();
        }
    }

    void release(long weight) {
        bytes.remove(weight);
    }

    void close() {
        callers.close();
    }
}
