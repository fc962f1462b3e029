package io.farwire.internal.runtime.memory;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pool's blocks of one size. The free ones form a lock-free stack of indexes, with a stamp against ABA. */
final class SizeClass {
    /** Later than any sweep. */
    static final int IN_USE = Integer.MAX_VALUE;

    private static final int NONE = -1;
    static final int SLAB_BYTES = 64 * 1024;
    /** A larger block has a slab to itself. */
    static final int LARGEST_SHARING_BYTES = SLAB_BYTES / 2;

    private final class Block extends Memory {
        final int index;
        volatile int nextFree;

        /** The pool's count of sweeps when it was last released. It is sure only to the thread that has popped it. */
        int idleSince = IN_USE;

        Block(Slab slab, long offset, int index) {
            super(slab, offset, blockBytes);
            this.index = index;
        }

        @Override
        protected void recycle() {
            if (hasOwnSlabs() && !pool.mayKeepIdle(blockBytes)) {
                pool.freeLater(retire(this), blockBytes);
            } else {
                idleSince = pool.sweeps;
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
        block.idleSince = IN_USE;
        ((Memory) block).reuse();
        return block;
    }

    /** A look that takes no block from anybody. */
    boolean mayHaveSlabIdleBefore(int sweep) {
        return !slabsIdleBefore(sweep, Arrays.stream(blocks).filter(Objects::nonNull))
                .isEmpty();
    }

    private Set<Slab> slabsIdleBefore(int sweep, Stream<Block> candidates) {
        Map<Slab, Long> idle = candidates
                .filter(block -> block.idleSince < sweep)
                .collect(Collectors.groupingBy(Block::slab, LinkedHashMap::new, Collectors.counting()));
        idle.values().removeIf(count -> count < blocksInSlab());
        return idle.keySet();
    }

    /** Frees the slabs whose blocks have all been idle since before this sweep. */
    void trim(int sweep) {
        if (!mayHaveSlabIdleBefore(sweep)) {
            return;
        }
        int most = blocks.length;
        List<Block> idle = new ArrayList<>(most);
        Set<Slab> unused = Set.of();
        try {
            for (Block block; idle.size() < most && (block = pop()) != null; ) {
                idle.add(block);
            }
            unused = slabsIdleBefore(sweep, idle.stream());
        } finally {
            for (int index = idle.size() - 1; index >= 0; index--) {
                Block block = idle.get(index);
                if (unused.contains(block.slab())) {
                    retire(block);
                } else {
                    pool.noLongerIdle(hasOwnSlabs() ? -blockBytes : 0);
                    push(block);
                }
            }
        }
        unused.forEach(pool::free);
    }

    private int blocksInSlab() {
        return Math.max(1, SLAB_BYTES / blockBytes);
    }

    synchronized int inUse() {
        int count = usedIndexes.cardinality();
        for (int index = (int) top.get(); index != NONE; count--) {
            index = Objects.requireNonNull(blocks[index]).nextFree;
        }
        return count;
    }

    boolean hasOwnSlabs() {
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
        int count = blocksInSlab();
        Slab slab = pool.allocate((long) count * blockBytes, true);
        for (int i = 1; i < count; i++) {
            Block block = enrol(slab, (long) i * blockBytes);
            block.idleSince = pool.sweeps;
            push(block);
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
