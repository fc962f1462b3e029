package io.farwire.internal.runtime.stats;

import java.util.function.LongSupplier;

/**
 * Chooses which of a connection's requests to time, since timing one costs a reading of the clock. While they are few, it is all of them.
 * Otherwise it skips a random number, and the next counts for those too. That number is drawn before any of them is made, so neither
 * a burst nor a pattern in the traffic skews the result.
 */
public final class LatencySampler {
    private static final long PERIOD_NANOS = 100_000_000;
    private static final int ALL_TIMED_PER_PERIOD = 256;

    /** A gap is up to 128 requests, and 64 on average. */
    private static final int GAP_BITS = 7;

    /** Multiplying by it spreads the low bits of a time over the high ones, which serves as chance and keeps a simulation repeatable. */
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final LongSupplier clock;
    private final LatencyCounts counts = new LatencyCounts();

    private int gap = 1;
    private int left = 1;
    private long periodStart;
    private int timedInPeriod;

    public LatencySampler(LongSupplier clock) {
        this.clock = clock;
    }

    public boolean timesNext() {
        return left <= 1;
    }

    /** For each request. Returns how many it counts for, which is zero if it is not to be timed. */
    public int start(long now) {
        return --left > 0 ? 0 : choose(now);
    }

    private int choose(long now) {
        if (timedInPeriod == 0 || now - periodStart >= PERIOD_NANOS) {
            periodStart = now;
            timedInPeriod = 0;
        }
        int weight = gap;
        gap = ++timedInPeriod < ALL_TIMED_PER_PERIOD ? 1 : 1 + (int) ((now * GOLDEN_RATIO) >>> (Long.SIZE - GAP_BITS));
        left = gap;
        return weight;
    }

    /** For each request that ends, with what {@link #start} returned. */
    public void stop(long startedAt, int weight) {
        if (weight > 0) {
            counts.add(clock.getAsLong() - startedAt, weight);
        }
    }

    /** Any thread. */
    public LatencyCounts counts() {
        return counts;
    }
}
