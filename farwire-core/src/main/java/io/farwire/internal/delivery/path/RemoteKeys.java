package io.farwire.internal.delivery.path;

import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.IdAllocator;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The addresses and keys of the peer's ranges on one path. A range's entry stays until another range takes its index. */
public final class RemoteKeys {
    /** Of one range: a tebibyte's worth. */
    public static final int MOST_PARTS = 512;

    /** Of all ranges, since each part costs heap. */
    private static final int MOST_STORED_PARTS = 8 * MOST_PARTS;

    private static final int PART_SHIFT = 32;
    private static final int PARTS_SHIFT = 48;

    /** The keys of a range that is open in parts, which may come in any order. */
    private record Parts(int count, Map<Integer, Integer> keys) {}

    private final int mostRanges;
    private long[] ranges = {};
    private long[] addresses = {};
    private int[] keys = {};
    private @Nullable Parts[] parted = {};

    private int storedParts;

    public RemoteKeys(int mostRanges) {
        this.mostRanges = mostRanges;
    }

    /** The last word of a {@code KEY} frame. */
    public static long encode(int key, int part, int parts) {
        return Integer.toUnsignedLong(key) | (parts == 1 ? 0 : (long) part << PART_SHIFT | (long) parts << PARTS_SHIFT);
    }

    /** The bytes from this place in a range that one key is sure to cover, on any path. */
    public static long reachFrom(long offset) {
        return RemoteWindow.LARGEST_WINDOW_BYTES - (offset & (RemoteWindow.LARGEST_WINDOW_BYTES - 1));
    }

    /** A key that does not fit is dropped, and frames then serve its range. */
    public void put(long range, long address, long word) {
        int part = (char) (word >>> PART_SHIFT);
        int count = (char) (word >>> PARTS_SHIFT);
        int index = IdAllocator.index(range);
        if (index < 0 || index >= mostRanges || count > MOST_PARTS || part >= Math.max(1, count)) {
            return;
        }
        if (index >= ranges.length) {
            int size = Math.min(mostRanges, 2 * index + 2);
            addresses = Arrays.copyOf(addresses, size);
            keys = Arrays.copyOf(keys, size);
            parted = Arrays.copyOf(parted, size);
            ranges = Arrays.copyOf(ranges, size);
        }
        Parts parts = parted[index];
        if (parts == null || ranges[index] != range || parts.count != count) {
            int others = storedParts - (parts == null ? 0 : parts.count);
            if (others + count > MOST_STORED_PARTS) {
                return;
            }
            storedParts = others + count;
            parts = count == 0 ? null : new Parts(count, new HashMap<>());
        }
        if (parts != null) {
            parts.keys.put(part, (int) word);
        }
        ranges[index] = range;
        addresses[index] = address - part * RemoteWindow.LARGEST_WINDOW_BYTES;
        keys[index] = (int) word;
        parted[index] = parts;
    }

    public boolean has(long range) {
        int index = IdAllocator.index(range);
        if (range == IdAllocator.NONE || index < 0 || index >= ranges.length || ranges[index] != range) {
            return false;
        }
        Parts parts = parted[index];
        return parts == null || parts.keys.size() == parts.count;
    }

    public long address(long range) {
        return addresses[IdAllocator.index(range)];
    }

    public int key(long range, long offset) {
        int index = IdAllocator.index(range);
        Parts parts = parted[index];
        return parts == null
                ? keys[index]
                : parts.keys.getOrDefault((int) (offset / RemoteWindow.LARGEST_WINDOW_BYTES), 0);
    }
}
