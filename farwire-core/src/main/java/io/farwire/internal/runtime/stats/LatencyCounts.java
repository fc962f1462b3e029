package io.farwire.internal.runtime.stats;

import io.farwire.LatencyHistogram;
import java.util.Arrays;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** The buckets of a {@link LatencyHistogram}. One thread writes, and any thread reads, as with {@link Counters}. */
public final class LatencyCounts {
    private static final long[] BOUNDS = LongStream.concat(
                    LongStream.iterate(1_000, decade -> decade <= 10_000_000_000L, decade -> 10 * decade)
                            .flatMap(decade -> LongStream.of(decade, 2 * decade, 5 * decade)),
                    LongStream.of(Long.MAX_VALUE))
            .toArray();

    private record Histogram(long count, long totalNanos, SortedMap<Long, Long> buckets) implements LatencyHistogram {}

    private final long[] counts = new long[BOUNDS.length];
    private long totalNanos;

    /** Counts {@code weight} requests that each took this long. */
    void add(long nanos, int weight) {
        int found = Arrays.binarySearch(BOUNDS, nanos);
        counts[found < 0 ? -found - 1 : found] += weight;
        totalNanos += nanos * weight;
    }

    public void add(LatencyCounts other) {
        for (int bucket = 0; bucket < counts.length; bucket++) {
            counts[bucket] += other.counts[bucket];
        }
        totalNanos += other.totalNanos;
    }

    public LatencyHistogram snapshot() {
        SortedMap<Long, Long> buckets = new TreeMap<>();
        long count = 0;
        for (int bucket = 0; bucket < counts.length; bucket++) {
            count += counts[bucket];
            buckets.put(BOUNDS[bucket], count);
        }
        return new Histogram(count, totalNanos, Collections.unmodifiableSortedMap(buckets));
    }
}
