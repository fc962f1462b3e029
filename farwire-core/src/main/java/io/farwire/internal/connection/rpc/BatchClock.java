package io.farwire.internal.connection.rpc;

import io.farwire.internal.runtime.concurrent.StallWatch;
import java.util.function.LongSupplier;

/**
 * Lets the requests of one iteration share a reading of the clock, which would otherwise be a quarter of what each costs. Only the loop's
 * thread may use it.
 */
final class BatchClock {
    /** The most by which {@link #recent()} is behind, unless the whole process is paused. It allows for a watchdog that is a period late. */
    static final long ERROR_NANOS = 2 * StallWatch.PERIOD.toNanos();

    private final LongSupplier clock;
    private final StallWatch stalls;
    private long reading;
    private long iteration = -1;

    BatchClock(LongSupplier clock, StallWatch stalls) {
        this.clock = clock;
        this.stalls = stalls;
    }

    long exact() {
        iteration = stalls.iteration();
        reading = clock.getAsLong();
        return reading;
    }

    long recent() {
        return stalls.isRecent(iteration) ? reading : exact();
    }
}
