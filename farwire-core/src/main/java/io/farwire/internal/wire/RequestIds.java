package io.farwire.internal.wire;

import io.farwire.internal.runtime.concurrent.Deadlines;

/**
 * A request's id on the wire. From the low end it holds an index (20 bits), a count of that index's uses (8), and the deadline on the
 * sender's clock (36). So the deadline costs no bytes, and reaches the receiver in whichever frame names the request.
 */
public final class RequestIds {
    public static final int INDEX_BITS = 20;
    private static final int DEADLINE_SHIFT = 28;
    private static final int USES = 255;

    /** The deadline counts in units of about 16 microseconds, and wraps after 13 days. */
    private static final int TICK_SHIFT = 14;

    /** A timeout beyond a quarter of that travels as none. */
    private static final long LONGEST_NANOS = 1L << 48;

    private RequestIds() {}

    /** The id that follows {@code previous} at an index. It is never zero, which stands for no previous id. */
    public static long next(long previous, int index, long deadline, long now) {
        long use = (previous >>> INDEX_BITS & USES) % USES + 1;
        // The peer knows this clock only roughly, so a deadline that has passed travels as one that is long past.
        long sent = deadline - now <= 0 ? now - LONGEST_NANOS / 2 : deadline;
        long ticks = ((sent >> TICK_SHIFT) + 1) << DEADLINE_SHIFT;
        long field = deadline - now > LONGEST_NANOS ? 0 : ticks == 0 ? 1L << DEADLINE_SHIFT : ticks;
        return field | use << INDEX_BITS | index;
    }

    public static int index(long id) {
        return (int) id & ((1 << INDEX_BITS) - 1);
    }

    /** The time from {@code now}, on the sender's clock, to the deadline. It is negative once that has passed. */
    public static long nanosLeft(long id, long now) {
        long ticks = id >>> DEADLINE_SHIFT;
        int unused = DEADLINE_SHIFT - TICK_SHIFT;
        return ticks == 0 ? Deadlines.FOREVER_NANOS : ((ticks << TICK_SHIFT) - now) << unused >> unused;
    }
}
