package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A queue of bytes in a pooled block, which it holds only while it needs one. The block's size follows the traffic.
 * Offsets are in {@link #memory()}, and keep their alignment when the bytes move.
 */
final class StreamBuffer {
    static final int MIN_BYTES = 4 * 1024;

    /** What a lane sends in one turn, with space for its headers, so that a turn takes one write. */
    static final int MAX_BYTES = 384 * 1024;

    private static final int GROWTH = 4;
    private static final int SMALL_USES_TO_SHRINK = 64;

    private final MemoryPool pool;
    private @Nullable Memory block;
    private MemorySegment memory = MemorySegment.NULL;
    private long base;
    private long start;
    private long end;
    private long limit;
    private int capacity = MIN_BYTES;
    private int smallUses;

    StreamBuffer(MemoryPool pool) {
        this.pool = pool;
    }

    MemorySegment memory() {
        return memory;
    }

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    int size() {
        return (int) (end - start);
    }

    /** The bytes that fit after the end, as things lie. */
    int space() {
        return (int) (limit - end);
    }

    int capacity() {
        return capacity;
    }

    void append(int bytes) {
        end += bytes;
    }

    void consume(int bytes) {
        start += bytes;
    }

    /** Moves to a block of the next size, if there is one. */
    void grow() {
        if (capacity < MAX_BYTES) {
            int larger = 2 * GROWTH * capacity > MAX_BYTES ? MAX_BYTES : GROWTH * capacity;
            moveTo(pool.take(larger));
            capacity = larger;
            smallUses = 0;
        }
    }

    /** Makes all the free space {@link #space()}, taking a block if none is held. */
    void compact() {
        moveTo(block == null ? pool.take(capacity) : block);
    }

    private void moveTo(Memory target) {
        int size = size();
        long newStart = target.offset() + (start & 7);
        if (size > 0) {
            Segments.copy(memory, start, target.base(), newStart, size);
        }
        if (!target.equals(block)) {
            release();
            block = target;
            memory = target.base();
        }
        base = target.offset();
        start = newStart;
        end = newStart + size;
        limit = base + target.capacity();
    }

    /** Gives the block back, with whatever it holds. */
    void release() {
        if (block != null) {
            smallUses = end - base <= capacity / (2 * GROWTH) ? smallUses + 1 : 0;
            block.release();
            block = null;
            base = start = end = limit = 0;
        }
    }

    /** Gives the block back if it is empty. After many small uses, the next will be smaller. */
    void releaseIfEmpty() {
        if (block != null && start == end) {
            release();
            if (smallUses >= SMALL_USES_TO_SHRINK) {
                smallUses = 0;
                capacity = Math.max(MIN_BYTES, Integer.highestOneBit(capacity) / GROWTH);
            }
        }
    }
}
