package io.farwire.internal.runtime.concurrent;

import java.util.function.LongSupplier;

/**
 * Decides how long a polling thread spins before it offers its core to others. The scheduler may have put the peer on the same core,
 * and then no answer can come until this thread yields. One thread at a time may use it.
 */
public final class YieldPolicy {
    /** The spin of a thread that seems to have its core to itself. */
    public static final long SPIN_NANOS = 15_000;

    /** A polling peer gives the core back sooner. A thread that keeps it longer has work of its own, and yielding to it only costs time. */
    static final long SLOW_YIELD_NANOS = 100_000;

    /** The kernel may give the core straight back, so a peer that shares it can take a few yields to run. */
    private static final int MOST_YIELDS_TO_PEER = 4;

    /** One answer just after a yield may be chance. */
    private static final int LEAST_ANSWERS_AFTER_YIELD = 2;

    /** After so many waits it spins again, in case the peer has moved. That is too seldom to set the 99th percentile. */
    private static final int WAITS_PER_TRIAL = 256;

    private final LongSupplier clock;
    private int yields;
    private boolean hadSlowYield;
    private int answersAfterYield;
    private int waitsWithoutSpin;

    public YieldPolicy(LongSupplier clock) {
        this.clock = clock;
    }

    /** Whether a wait that has lasted so long should yield rather than spin. */
    public boolean isDue(long waitedNanos) {
        return waitsWithoutSpin > 0 || waitedNanos >= SPIN_NANOS;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The thread that is waited for may need this core.
    public void yieldCore() {
        long start = clock.getAsLong();
        Thread.yield();
        yields++;
        hadSlowYield |= clock.getAsLong() - start >= SLOW_YIELD_NANOS;
    }

    /** A wait is answered if what it was for came while the thread still polled. */
    public void onWaitEnded(boolean answered) {
        if (!answered || hadSlowYield) {
            answersAfterYield = 0;
            waitsWithoutSpin = 0;
        } else if (waitsWithoutSpin > 0) {
            waitsWithoutSpin--;
        } else if (yields == 0 || yields > MOST_YIELDS_TO_PEER) {
            answersAfterYield = 0;
        } else if (++answersAfterYield >= LEAST_ANSWERS_AFTER_YIELD) {
            answersAfterYield = LEAST_ANSWERS_AFTER_YIELD;
            waitsWithoutSpin = WAITS_PER_TRIAL;
        }
        yields = 0;
        hadSlowYield = false;
    }
}
