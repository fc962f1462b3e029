package io.farwire.internal.runtime.memory;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The pool's blocks of one size. The free ones form a lock-free stack of indexes, with a stamp against ABA. */
final class SizeClass {
    private static final int NONE = -1;
    private static final int SLAB_BYTES = 64 * 1024;
    /** A larger block has a slab to itself. */
    static final int LARGEST_SHARING_BYTES = SLAB_BYTES / 2;

    private final class Block extends Memory {
        final int index;
        volatile int nextFree;

        Block(Slab slab, long offset, int index) {
            super(slab, offset, blockBytes);
            this.index = index;
        }

        @Override
        protected void recycle() {
            if (hasOwnSlabs() && !pool.mayKeepIdle(blockBytes)) {
                pool.freeLater(retire(this), blockBytes);
            } else {
                push(this);
                pool.budget().credit(blockBytes);
            }
        }
    }

    private final MemoryPool pool;
    private final int blockBytes;
    private final AtomicLong top = new AtomicLong(stamped(0, NONE));
    private final BitSet usedIndexes = new BitSet();
    private volatile @Nullable Block[] blocks = new Block[16];

    SizeClass(MemoryPool pool, int blockBytes) {
        this.pool = pool;
        this.blockBytes = blockBytes;
    }

    Memory take() {
        Block block = pop();
        if (block == null) {
            return grow();
        }
        ((Memory) block).reuse();
        return block;
    }

    /** Frees the idle blocks that have a slab to themselves. */
    void trim() {
        for (Block block; hasOwnSlabs() && (block = pop()) != null; ) {
            pool.free(retire(block));
        }
    }

    synchronized int inUse() {
        int count = usedIndexes.cardinality();
        for (int index = (int) top.get(); index != NONE; count--) {
            index = Objects.requireNonNull(blocks[index]).nextFree;
        }
        return count;
    }

    private boolean hasOwnSlabs() {
        return blockBytes > LARGEST_SHARING_BYTES;
    }

    private @Nullable Block pop() {
        for (long seen = top.get(); (int) seen != NONE; seen = top.get()) {
            Block block = blocks[(int) seen];
            if (block != null && top.compareAndSet(seen, stamped(seen, block.nextFree))) {
                if (hasOwnSlabs()) {
                    pool.noLongerIdle(blockBytes);
                }
                return block;
            }
        }
        return null;
    }

    private void push(Block block) {
        long seen;
        do {
            seen = top.get();
            block.nextFree = (int) seen;
        } while (!top.compareAndSet(seen, stamped(seen, block.index)));
    }

    private static long stamped(long previous, int index) {
        return ((previous >>> 32) + 1) << 32 | Integer.toUnsignedLong(index);
    }

    private Block grow() {
        int count = Math.max(1, SLAB_BYTES / blockBytes);
        Slab slab = pool.allocate((long) count * blockBytes, true);
        for (int i = 1; i < count; i++) {
            push(enrol(slab, (long) i * blockBytes));
        }
        return enrol(slab, 0);
    }

    private synchronized Block enrol(Slab slab, long offset) {
        int index = usedIndexes.nextClearBit(0);
        usedIndexes.set(index);
        @Nullable Block[] table = index < blocks.length ? blocks : Arrays.copyOf(blocks, 2 * index);
        Block block = new Block(slab, offset, index);
        table[index] = block;
        blocks = table;
        return block;
    }

    private synchronized Slab retire(Block block) {
        @Nullable Block[] table = blocks;
        table[block.index] = null;
        usedIndexes.clear(block.index);
        return block.slab();
    }
}
