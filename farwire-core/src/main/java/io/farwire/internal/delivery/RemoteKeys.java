package io.farwire.internal.delivery;

import io.farwire.internal.wire.IdAllocator;
import java.util.Arrays;

/** The addresses and keys of the peer's ranges on one path. A range's entry stays until another range takes its index. */
final class RemoteKeys {
    private final int mostRanges;
    private long[] ranges = {};
    private long[] addresses = {};
    private int[] keys = {};

    RemoteKeys(int mostRanges) {
        this.mostRanges = mostRanges;
    }

    /** A key that does not fit is dropped, and frames then serve its range. */
    void put(long range, long address, int key) {
        int index = IdAllocator.index(range);
        if (index < 0 || index >= mostRanges) {
            return;
        }
        if (index >= ranges.length) {
            int size = Math.min(mostRanges, 2 * index + 2);
            addresses = Arrays.copyOf(addresses, size);
            keys = Arrays.copyOf(keys, size);
            ranges = Arrays.copyOf(ranges, size);
        }
        ranges[index] = range;
        addresses[index] = address;
        keys[index] = key;
    }

    boolean has(long range) {
        int index = IdAllocator.index(range);
        return range != IdAllocator.NONE && index >= 0 && index < ranges.length && ranges[index] == range;
    }

    long address(long range) {
        return addresses[IdAllocator.index(range)];
    }

    int key(long range) {
        return keys[IdAllocator.index(range)];
    }
}
