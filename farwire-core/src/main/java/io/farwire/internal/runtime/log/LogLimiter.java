package io.farwire.internal.runtime.log;

import java.util.function.LongSupplier;

/** Bounds the lines that peers can cause in a minute. One thread at a time may use it. */
public final class LogLimiter {
    private static final long MINUTE_NANOS = 60_000_000_000L;

    private final int linesPerMinute;
    private final LongSupplier clock;
    private long minuteStart;
    private int lines;

    public LogLimiter(int linesPerMinute, LongSupplier clock) {
        this.linesPerMinute = linesPerMinute;
        this.clock = clock;
        minuteStart = clock.getAsLong();
    }

    /** Returns whether another line may be written now. */
    public boolean tryAcquire() {
        long now = clock.getAsLong();
        if (now - minuteStart >= MINUTE_NANOS) {
            minuteStart = now;
            lines = 0;
        }
        lines = Math.min(lines, linesPerMinute) + 1;
        return lines <= linesPerMinute;
    }
}
