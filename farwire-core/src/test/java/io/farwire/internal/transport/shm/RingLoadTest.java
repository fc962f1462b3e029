package io.farwire.internal.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RingLoadTest {
    private static final int MIB = 1 << 20;
    private static final int CAPACITY = 8 * MIB;
    private static final int FRAME_BYTES = 64 * 1024;

    @AutoClose
    private final Arena arena = Arena.ofConfined();

    @AutoClose
    private final MemoryPool pool = new MemoryPool(0, Runnable::run);

    private final MemoryBudget budget = pool.budget();
    private final MemorySegment ring = arena.allocate(Ring.footprint(CAPACITY), Long.BYTES);
    private final RingWriter writer = new RingWriter(ring, CAPACITY);
    private final RingLoad load = new RingLoad(writer, CAPACITY, Ring.MIN_BYTES, budget, this::now);

    private long now;

    private long now() {
        return now;
    }

    /** Writes 128 MiB to a reader that keeps up, and returns in whole MiB how far into the ring the last 16 reached. */
    private long stream(double nanosPerByte) {
        long furthest = 0;
        for (long left = 128 * MIB; left > 0; left -= FRAME_BYTES) {
            now += (long) (nanosPerByte * FRAME_BYTES);
            load.growIfBusy();
            long at = writer.claim(FRAME_BYTES - Wire.HEADER_BYTES);
            if (at == FrameSink.NO_SPACE) {
                catchUp();
                at = writer.claim(FRAME_BYTES - Wire.HEADER_BYTES);
            }
            assertThat(at).isPositive();
            writer.commit(1, FRAME_BYTES - Wire.HEADER_BYTES);
            catchUp();
            furthest = left > 16 * MIB ? 0 : Math.max(furthest, at + FRAME_BYTES);
        }
        return furthest / MIB;
    }

    private void catchUp() {
        writer.flush();
        Ring.release(ring, Ring.CONSUMED, writer.tail());
    }

    @Test
    void onlyAVeryFastStreamGetsTheWholeRing() {
        budget.limit(1024L * MIB);
        assertThat(stream(2)).isEqualTo(1);
        assertThat(stream(0.5)).isEqualTo(8);

        load.shrink();

        assertThat(budget.tryLend(128 * MIB)).as("all that can be lent").isTrue();
    }

    @Test
    void aShortBudgetLendsLess() {
        budget.limit(16 * MIB);
        assertThat(stream(0.5)).isEqualTo(1);
    }
}
