package io.farwire.internal.runtime.memory;

import io.farwire.internal.runtime.concurrent.Shards;
import java.util.concurrent.atomic.AtomicLongArray;

/** The tops of a pool's stacks of free blocks, one for each size and shard. Those of a shard lie together, away from the others'. */
final class FreeLists {
    private final int stride;
    private final AtomicLongArray words;

    FreeLists(int sizes) {
        stride = sizes + Shards.PADDING_LONGS;
        words = new AtomicLongArray(Shards.PADDING_LONGS + Shards.COUNT * stride);
    }

    Tops of(int size) {
        return new Tops(words, Shards.PADDING_LONGS + size, stride);
    }

    /** Those of one size. */
    record Tops(AtomicLongArray words, int first, int stride) {
        long get(int shard) {
            return words.get(first + shard * stride);
        }

        boolean compareAndSet(int shard, long seen, long top) {
            return words.compareAndSet(first + shard * stride, seen, top);
        }
    }
}
