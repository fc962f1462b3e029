package io.farwire.internal.runtime.concurrent;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** How long a loop has been inside one iteration, counted in the watchdog's checks, so that the loop reads no clock for it. */
public final class StallWatch {
    /** Between two checks. */
    public static final Duration PERIOD = Duration.ofMillis(250);

    /** Since an iteration last began. */
    private final AtomicInteger checks = new AtomicInteger();

    private volatile boolean overrun;
    private long iteration;

    /** The count of checks when a callback of this iteration was last seen to return. */
    private volatile int returnedAt = 1;

    public StallWatch() {}

    /** Returns how many checks in a row have found the loop inside one and the same iteration. */
    public int check(boolean isIterating) {
        int count = checks.incrementAndGet();
        if (!isIterating) {
            checks.set(1);
            return 0;
        }
        overrun = count > 1;
        return count - 1;
    }

    /** Returns whether there has been a check since the last iteration began. */
    public boolean onIteration() {
        iteration++;
        if (checks.get() == 0) {
            return false;
        }
        checks.set(0);
        returnedAt = 1;
        return true;
    }

    /** The number of the iteration that began last. */
    public long iteration() {
        return iteration;
    }

    /** Whether that iteration is the last to have begun, and did so less than a period ago. */
    public boolean isRecent(long number) {
        return number == iteration && checks.get() == 0;
    }

    /** For how many whole periods of the watchdog the loop has been inside one callback. Any thread. */
    public int stalledPeriods() {
        return Math.max(0, checks.get() - returnedAt - 1);
    }

    /** Whether callbacks have made this iteration so long that the caller should leave the rest of its work to the next. */
    public boolean takeOverrun() {
        if (!overrun) {
            return false;
        }
        overrun = false;
        returnedAt = Math.max(1, checks.get());
        return true;
    }

    /** As {@link #takeOverrun()}, for the rest of the iteration. */
    public boolean isOverrun() {
        return checks.get() > 1;
    }
}
