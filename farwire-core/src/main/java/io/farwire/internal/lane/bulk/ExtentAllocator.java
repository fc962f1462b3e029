package io.farwire.internal.lane.bulk;

import java.util.Arrays;

/** Free space in the peer's arena: first fit over extents in address order, where neighbours coalesce. */
final class ExtentAllocator {
    static final int NO_HOLE = -1;

    private final int[] starts;
    private final int[] ends;
    private int count;

    /** Allocations lie between the holes, so there is at most one hole more than there are allocations. */
    ExtentAllocator(int bytes, int maxAllocations) {
        starts = new int[maxAllocations + 1];
        ends = new int[maxAllocations + 1];
        insert(0, 0, bytes);
    }

    /** Returns the offset of {@code length} bytes, at least one, or {@link #NO_HOLE}. The alignment is a power of two. */
    int allocate(int length, int alignment) {
        for (int hole = 0; hole < count; hole++) {
            int start = (starts[hole] + alignment - 1) & -alignment;
            if (ends[hole] - start >= length) {
                carve(hole, start, start + length);
                return start;
            }
        }
        return NO_HOLE;
    }

    private void carve(int hole, int start, int end) {
        if (starts[hole] < start) {
            if (end < ends[hole]) {
                insert(hole + 1, end, ends[hole]);
            }
            ends[hole] = start;
        } else if (end < ends[hole]) {
            starts[hole] = end;
        } else {
            remove(hole);
        }
    }

    void free(int start, int length) {
        int end = start + length;
        int next = -Arrays.binarySearch(starts, 0, count, start) - 1;
        boolean joinsPrevious = next > 0 && ends[next - 1] == start;
        boolean joinsNext = next < count && starts[next] == end;
        if (joinsPrevious && joinsNext) {
            ends[next - 1] = ends[next];
            remove(next);
        } else if (joinsPrevious) {
            ends[next - 1] = end;
        } else if (joinsNext) {
            starts[next] = start;
        } else {
            insert(next, start, end);
        }
    }

    int holes() {
        return count;
    }

    private void insert(int at, int start, int end) {
        System.arraycopy(starts, at, starts, at + 1, count - at);
        System.arraycopy(ends, at, ends, at + 1, count - at);
        starts[at] = start;
        ends[at] = end;
        count++;
    }

    private void remove(int at) {
        count--;
        System.arraycopy(starts, at + 1, starts, at, count - at);
        System.arraycopy(ends, at + 1, ends, at, count - at);
    }
}
