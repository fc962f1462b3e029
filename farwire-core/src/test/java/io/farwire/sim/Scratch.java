package io.farwire.sim;

import io.farwire.internal.runtime.memory.MemoryPool;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Native memory that one run after another uses, since closing a shared arena has to stop every thread. */
public final class Scratch {
    private static final int BYTES = 32 << 20;

    private final MemorySegment memory = Arena.ofAuto().allocate(BYTES, MemoryPool.PAGE_BYTES);
    private long used;

    public void reset() {
        used = 0;
    }

    /** Zeroed, and never handed out again before {@link #reset()}. */
    public MemorySegment take(long bytes, long alignment) {
        long start = (used + alignment - 1) & -alignment;
        if (start + bytes > BYTES) {
            return Arena.ofAuto().allocate(bytes, MemoryPool.PAGE_BYTES);
        }
        used = start + bytes;
        return memory.asSlice(start, bytes).fill((byte) 0);
    }

    /** An arena for one slab, whose closing is reported. */
    public Arena arena(Consumer<MemorySegment> onFree) {
        return new Arena() {
            private MemorySegment slab = MemorySegment.NULL;

            @Override
            public MemorySegment allocate(long bytes, long alignment) {
                slab = take(bytes, alignment);
                return slab;
            }

            @Override
            public MemorySegment.Scope scope() {
                return memory.scope();
            }

            @Override
            public void close() {
                onFree.accept(slab);
            }
        };
    }
}
