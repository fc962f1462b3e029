package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.memory.MemoryBudget;

/**
 * Decides how much of its ring a writer uses. It starts with about a window's worth, so that a node with many peers has few pages for
 * each. A busy writer is lent the rest from the memory budget, until the ring is trimmed.
 */
final class RingLoad {
    /** Within a beat. */
    private static final int LAPS_TO_GROW = 4;

    private final RingWriter writer;
    private final MemoryBudget budget;
    private final int least;
    private final int capacity;
    private long growsAt = LAPS_TO_GROW;
    private boolean hasLoan;

    RingLoad(RingWriter writer, int capacity, int window, MemoryBudget budget) {
        this.writer = writer;
        this.budget = budget;
        this.capacity = capacity;
        least = Math.clamp(Integer.highestOneBit(window), Ring.MIN_BYTES, capacity);
        writer.limitLaps(least);
    }

    /** Never between a claim and its commit. */
    void growIfBusy() {
        if (writer.shortLaps() >= growsAt && !hasLoan) {
            growsAt = Long.MAX_VALUE;
            hasLoan = budget.tryLend(capacity - least);
            writer.limitLaps(hasLoan ? capacity : least);
        }
    }

    void onBeat() {
        growsAt = writer.shortLaps() + LAPS_TO_GROW;
    }

    /** The ring's pages have been given back, or the link has ended. */
    void shrink() {
        if (hasLoan) {
            hasLoan = false;
            budget.endLoan(capacity - least);
            writer.limitLaps(least);
        }
    }
}
