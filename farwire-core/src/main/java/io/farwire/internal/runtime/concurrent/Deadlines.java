package io.farwire.internal.runtime.concurrent;

import io.farwire.spi.IoLoop;
import java.time.Duration;
import java.util.Objects;

/** Time arithmetic that cannot overflow. Deadlines are compared by subtraction, as the clock's origin is arbitrary. */
public final class Deadlines {
    /** About 73 years. */
    public static final long FOREVER_NANOS = IoLoop.FOREVER_NANOS;

    public static final Duration FOREVER = Duration.ofNanos(FOREVER_NANOS);

    private Deadlines() {}

    public static long nanos(Duration span) {
        Objects.requireNonNull(span, "The timeout is null.");
        return span.isNegative() ? 0 : span.compareTo(FOREVER) > 0 ? FOREVER_NANOS : span.toNanos();
    }

    public static long after(long now, long nanos) {
        return now + Math.clamp(nanos, 0, FOREVER_NANOS);
    }

    /** Whether a deadline is so far off that it needs no timer. */
    public static boolean isEndless(long nanosLeft) {
        return nanosLeft > FOREVER_NANOS / 2;
    }
}
