package io.farwire.benchmarks;

import java.util.Locale;

/** What a run can report. */
public enum Figure {
    MEDIAN_NANOS,
    P99_NANOS,
    MESSAGES_PER_SECOND,
    BYTES_PER_SECOND,
    HEAP_BYTES_PER_MESSAGE,
    CPU_NANOS_PER_MESSAGE,
    PERCENT_OF_A_CORE;

    boolean isBetterHigh() {
        return this == MESSAGES_PER_SECOND || this == BYTES_PER_SECOND;
    }

    String format(double value) {
        return switch (this) {
            case MEDIAN_NANOS, P99_NANOS, CPU_NANOS_PER_MESSAGE ->
                value < 1000 ? digits(value) + " ns" : digits(value / 1e3) + " µs";
            case MESSAGES_PER_SECOND -> value < 1e6 ? digits(value / 1e3) + " k/s" : digits(value / 1e6) + " M/s";
            case BYTES_PER_SECOND -> value < 1e9 ? digits(value / 1e6) + " MB/s" : digits(value / 1e9) + " GB/s";
            case HEAP_BYTES_PER_MESSAGE -> String.format(Locale.ROOT, "%.2f B", value);
            case PERCENT_OF_A_CORE -> String.format(Locale.ROOT, "%.2f%%", value);
        };
    }

    static String digits(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%.0f", value);
    }
}
