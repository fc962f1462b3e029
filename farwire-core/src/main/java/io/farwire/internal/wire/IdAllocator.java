package io.farwire.internal.wire;

import java.util.Arrays;

/**
 * Ids for things in flight. The low half is an index, below the most that were ever live at once. The high half
 * changes with each reuse, so a stale or invented id matches nothing. No id is zero.
 */
public final class IdAllocator {
    public static final long NONE = 0;

    private static final long UNSEEN = Long.MIN_VALUE;

    private long[] live = {};
    private long[] firstSeen = {};
    private int[] free = {};
    private int freeCount;
    private int generation;

    public static int index(long id) {
        return (int) id;
    }

    public long take() {
        if (freeCount == 0) {
            grow();
        }
        int index = free[--freeCount];
        generation = generation == Integer.MAX_VALUE ? 1 : generation + 1;
        firstSeen[index] = UNSEEN;
        live[index] = (long) generation << 32 | index;
        return live[index];
    }

    private void grow() {
        int before = live.length;
        int after = Math.max(4, 2 * before);
        live = Arrays.copyOf(live, after);
        firstSeen = Arrays.copyOf(firstSeen, after);
        free = new int[after];
        for (int index = after - 1; index >= before; index--) {
            free[freeCount++] = index;
        }
    }

    public boolean isLive(long id) {
        int index = index(id);
        return id != NONE && index >= 0 && index < live.length && live[index] == id;
    }

    public void release(long id) {
        live[index(id)] = NONE;
        free[freeCount++] = index(id);
    }

    /** One more than the highest index. */
    public int capacity() {
        return live.length;
    }

    /** The live id with this index, or {@link #NONE}. */
    public long at(int index) {
        return live[index];
    }

    public int size() {
        return live.length - freeCount;
    }

    /** How long the oldest id has been live, counted from the first call that saw it. So taking one reads no clock. */
    public long oldestNanos(long now) {
        long oldest = 0;
        for (int index = 0; size() > 0 && index < live.length; index++) {
            if (live[index] != NONE) {
                firstSeen[index] = firstSeen[index] == UNSEEN ? now : firstSeen[index];
                oldest = Math.max(oldest, now - firstSeen[index]);
            }
        }
        return oldest;
    }
}
