package io.farwire.benchmarks;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** What a run can report. */
public enum Figure {
    MEDIAN_NANOS,
    P90_NANOS,
    P99_NANOS,
    P999_NANOS,
    P9999_NANOS,
    LISTENING_MILLIS,
    FIRST_REPLY_MILLIS,
    MANY_REPLIES_MILLIS,
    FULL_SPEED_MILLIS,
    EXIT_MILLIS,
    MESSAGES,
    MESSAGES_PER_SECOND,
    BYTES_PER_SECOND,
    HEAP_BYTES_PER_MESSAGE,
    CPU_NANOS_PER_MESSAGE,
    CALLS_PER_MESSAGE,
    POSTS_PER_MESSAGE,
    COMPLETIONS_PER_MESSAGE,
    COPIES_PER_MESSAGE,
    PERCENT_OF_A_CORE,
    DESCRIPTORS,
    LIVE_HEAP_BYTES,
    SHARED_BYTES,
    LOCKED_BYTES,
    MEMORY_REGIONS,

    /** What the slowest of many got done, as a part of the mean. */
    LEAST_SHARE;

    static final SortedMap<Double, Figure> PERCENTILES = Collections.unmodifiableSortedMap(new TreeMap<>(
            Map.of(50.0, MEDIAN_NANOS, 90.0, P90_NANOS, 99.0, P99_NANOS, 99.9, P999_NANOS, 99.99, P9999_NANOS)));

    boolean isBetterHigh() {
        return this == MESSAGES_PER_SECOND || this == BYTES_PER_SECOND || this == LEAST_SHARE;
    }

    String format(double value) {
        return switch (this) {
            case MEDIAN_NANOS, P90_NANOS, P99_NANOS, P999_NANOS, P9999_NANOS, CPU_NANOS_PER_MESSAGE ->
                value < 1000 ? digits(value) + " ns" : digits(value / 1e3) + " µs";
            case LISTENING_MILLIS, FIRST_REPLY_MILLIS, MANY_REPLIES_MILLIS, FULL_SPEED_MILLIS, EXIT_MILLIS ->
                digits(value) + " ms";
            case MESSAGES -> digits(value / 1e6) + " million";
            case MESSAGES_PER_SECOND -> value < 1e6 ? digits(value / 1e3) + " k/s" : digits(value / 1e6) + " M/s";
            case BYTES_PER_SECOND -> value < 1e9 ? digits(value / 1e6) + " MB/s" : digits(value / 1e9) + " GB/s";
            case HEAP_BYTES_PER_MESSAGE -> String.format(Locale.ROOT, "%.2f B", value);
            case CALLS_PER_MESSAGE,
                    POSTS_PER_MESSAGE,
                    COMPLETIONS_PER_MESSAGE,
                    COPIES_PER_MESSAGE,
                    DESCRIPTORS,
                    MEMORY_REGIONS,
                    LEAST_SHARE -> digits(value);
            case LIVE_HEAP_BYTES, SHARED_BYTES, LOCKED_BYTES -> digits(value / 1024) + " KiB";
            case PERCENT_OF_A_CORE -> String.format(Locale.ROOT, "%.2f%%", value);
        };
    }

    static String digits(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%.0f", value);
    }
}
