package io.farwire;

import java.util.Map;
import java.util.SortedMap;

/**
 * How long requests took, from when the loop took each until its reply or its failure. Immutable.
 *
 * <p>Up to some 2,500 requests a second on a connection, each is timed. Above that it is a random one in 64, which counts for those before it.
 */
public interface LatencyHistogram {
    /** How many requests have ended. */
    long count();

    /** Their times, added up. */
    long totalNanos();

    /** For each bound in nanoseconds, how many took at most that long. The bounds are 1, 2, 5, 10 µs and so on to 50 s, and {@link Long#MAX_VALUE}. */
    SortedMap<Long, Long> buckets();

    /** The lowest bound within which this percentage of the requests ended, or zero if there were none. */
    default long percentileNanos(double percentage) {
        long wanted = Math.max(1, (long) Math.ceil(count() * percentage / 100));
        return buckets().entrySet().stream()
                .filter(bucket -> bucket.getValue() >= wanted)
                .mapToLong(Map.Entry::getKey)
                .findFirst()
                .orElse(0);
    }
}
