package io.farwire.internal.runtime.memory;

import io.farwire.internal.runtime.concurrent.Shards;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pool's blocks of one size. The free ones form a lock-free stack of indexes for each {@linkplain Shards shard}, with a
 * stamp against ABA. A block goes back to the shard that took it, whichever thread releases it. A thread whose stack is empty
 * takes from the others before the pool grows, so sharding costs no memory.
 */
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

        /** The shard that took it last. */
        int shard;

        /** The pool's count of sweeps when it was last released. It is sure only to the thread that has popped it. */
        int idleSince = IN_USE;

        Block(Slab slab, long offset, int index, int shard) {
            super(slab, offset, blockBytes);
            this.index = index;
            this.shard = shard;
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
    private final FreeLists.Tops tops;
    private final BitSet usedIndexes = new BitSet();
    private volatile @Nullable Block[] blocks = new Block[16];

    SizeClass(MemoryPool pool, FreeLists.Tops tops, int blockBytes) {
        this.tops = tops;
        this.pool = pool;
        this.blockBytes = blockBytes;
    }

    Memory take() {
        int shard = Shards.current();
        Block block = popFirstFrom(shard);
        if (block == null) {
            return grow(shard);
        }
        block.shard = shard;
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
            for (Block block; idle.size() < most && (block = popFirstFrom(0)) != null; ) {
                idle.add(block);
            }
            unused = slabsIdleBefore(sweep, idle.stream());
        } finally {
            for (int index = idle.size() - 1; index >= 0; index--) {
                Block block = idle.get(index);
                if (unused.contains(block.slab())) {
                    retire(block);
                } else {
                    pool.idleAgain(hasOwnSlabs() ? blockBytes : 0);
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
        for (int shard = 0; shard < Shards.COUNT; shard++) {
            for (int index = indexOf(tops.get(shard)); index != NONE; count--) {
                index = Objects.requireNonNull(blocks[index]).nextFree;
            }
        }
        return count;
    }

    boolean hasOwnSlabs() {
        return blockBytes > LARGEST_SHARING_BYTES;
    }

    private @Nullable Block popFirstFrom(int shard) {
        Block block = pop(shard);
        for (int step = 1; block == null && step < Shards.COUNT; step++) {
            block = pop((shard + step) % Shards.COUNT);
        }
        return block;
    }

    private @Nullable Block pop(int shard) {
        for (long seen = tops.get(shard); indexOf(seen) != NONE; seen = tops.get(shard)) {
            Block block = blocks[indexOf(seen)];
            if (block != null && tops.compareAndSet(shard, seen, stamped(seen, block.nextFree))) {
                if (hasOwnSlabs()) {
                    pool.noLongerIdle(blockBytes);
                }
                return block;
            }
        }
        return null;
    }

    private void push(Block block) {
        int shard = block.shard;
        long seen;
        do {
            seen = tops.get(shard);
            block.nextFree = indexOf(seen);
        } while (!tops.compareAndSet(shard, seen, stamped(seen, block.index)));
    }

    /** A top holds one more than the index, so that zero is an empty stack. */
    private static long stamped(long previous, int index) {
        return ((previous >>> 32) + 1) << 32 | (index + 1L);
    }

    private static int indexOf(long top) {
        return (int) top - 1;
    }

    private Block grow(int shard) {
        int count = blocksInSlab();
        Slab slab = pool.allocate((long) count * blockBytes, true);
        for (int i = 1; i < count; i++) {
            Block block = enrol(slab, (long) i * blockBytes, shard);
            block.idleSince = pool.sweeps;
            push(block);
        }
        return enrol(slab, 0, shard);
    }

    private synchronized Block enrol(Slab slab, long offset, int shard) {
        int index = usedIndexes.nextClearBit(0);
        usedIndexes.set(index);
        @Nullable Block[] table = index < blocks.length ? blocks : Arrays.copyOf(blocks, 2 * index);
        Block block = new Block(slab, offset, index, shard);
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
