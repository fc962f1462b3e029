package io.farwire.internal.lane.bulk;

/** How slots are numbered. A connection has up to two arenas each way, and a slot's number says which it lies in. */
public final class Slots {
    public static final int NONE = -1;

    /** Granted at the first need, and kept. */
    static final int SMALL_ARENA = 0;

    /** Granted while the small one holds a sender back, and released once it is idle. */
    static final int LARGE_ARENA = 1;

    static final int MOST_IN_ARENA = 1 << 16;
    static final int MOST_ARENA_BYTES = 1 << 30;

    private Slots() {}

    static int number(int arena, int index) {
        return arena * MOST_IN_ARENA + index;
    }

    static long arena(long slot) {
        return slot >>> 16;
    }

    static int index(long slot) {
        return (char) slot;
    }
}
