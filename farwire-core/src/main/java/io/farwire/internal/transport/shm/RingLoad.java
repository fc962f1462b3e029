package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.memory.MemoryBudget;
import java.util.function.LongSupplier;

/**
 * Decides how much of its ring a writer uses. It starts with about a window's worth, so that a node with many peers has few pages for
 * each. A busy writer is lent more from the memory budget, until the ring is trimmed. Only a very fast stream gets a ring that outgrows
 * the caches, in which it no longer has to take each line back from the reader's core.
 */
final class RingLoad {
    private static final int BUSY_BYTES = 1 << 20;

    /** Within a beat. */
    private static final int LAPS_OF_A_BUSY_WRITER = 4;

    private static final int LAPS_PER_CLOCK = 32;

    /** A gigabyte a second. */
    private static final long FAST_NANOS_PER_BYTE = 1;

    private final RingWriter writer;
    private final MemoryBudget budget;
    private final LongSupplier clock;
    private final int least;
    private final int capacity;

    private int size;
    private long checksAt = LAPS_OF_A_BUSY_WRITER;
    private boolean isTiming;
    private long timedFrom;

    RingLoad(RingWriter writer, int capacity, int window, MemoryBudget budget, LongSupplier clock) {
        this.writer = writer;
        this.budget = budget;
        this.capacity = capacity;
        this.clock = clock;
        least = Math.clamp(Integer.highestOneBit(window), Ring.MIN_BYTES, capacity);
        size = least;
        writer.limitLaps(least);
    }

    /** Never between a claim and its commit. */
    void growIfBusy() {
        if (writer.shortLaps() >= checksAt) {
            check();
        }
    }

    private void check() {
        checksAt = writer.shortLaps() + LAPS_PER_CLOCK;
        if (size < BUSY_BYTES) {
            growTo(Math.min(BUSY_BYTES, capacity));
            return;
        }
        long now = clock.getAsLong();
        if (isTiming && now - timedFrom < FAST_NANOS_PER_BYTE * LAPS_PER_CLOCK * size) {
            growTo(capacity);
        }
        isTiming = true;
        timedFrom = now;
    }

    private void growTo(int bytes) {
        if (budget.tryLend(bytes - size)) {
            size = bytes;
            writer.limitLaps(bytes);
        }
    }

    void onBeat() {
        checksAt = writer.shortLaps() + LAPS_OF_A_BUSY_WRITER;
        isTiming = false;
    }

    /** The ring's pages have been given back, or the link has ended. */
    void shrink() {
        if (size > least) {
            budget.endLoan(size - least);
            size = least;
            writer.limitLaps(least);
        }
    }
}
