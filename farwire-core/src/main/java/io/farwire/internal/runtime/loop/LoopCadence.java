package io.farwire.internal.runtime.loop;

import java.util.function.LongSupplier;

/** When a loop reads the clock and enters the kernel. A spinning iteration takes nanoseconds, so it does either only now and then. */
final class LoopCadence {
    private static final int MAX_ITERATIONS_PER_CLOCK = 64;
    private static final long FAST_ITERATIONS_NANOS = 20_000;
    private static final long KERNEL_POLL_NANOS = 100_000;

    /** While only hot sources have work, each system call delays their messages. */
    private static final long BUSY_KERNEL_POLL_NANOS = 400_000;

    private static final long SWEEP_NANOS = 1_000_000;

    /** The callbacks of what ends a sleep run before the sleep returns. */
    private static final long ASLEEP = Long.MIN_VALUE;

    private final LongSupplier clock;
    private final long spinNanos;

    private int iterationsPerClock = 1;
    private int iterationsToClock;
    private int eagerSweeps;
    private boolean worked;
    private boolean kernelWasQuiet;
    private boolean skipsSpinning;
    private long now;
    private long lastWork;
    private long lastKernelPoll;
    private long lastSweep;
    private long wokeAt;

    LoopCadence(LongSupplier clock, long spinNanos) {
        this.clock = clock;
        this.spinNanos = spinNanos;
        now = clock.getAsLong();
        lastSweep = now;
        lastWork = now - spinNanos;
        lastKernelPoll = now - BUSY_KERNEL_POLL_NANOS;
    }

    /** The last reading of the clock. */
    long now() {
        return now;
    }

    /** Any time may have passed, so the next iteration reads the clock. */
    void forgetTime() {
        iterationsToClock = 0;
    }

    /** Counts an iteration, and returns whether the clock is due. */
    boolean onIteration(int work) {
        worked |= work > 0;
        iterationsToClock -= 1 + work;
        return iterationsToClock <= 0;
    }

    long readClock() {
        long before = now;
        now = clock.getAsLong();
        iterationsPerClock =
                now - before < FAST_ITERATIONS_NANOS ? Math.min(2 * iterationsPerClock, MAX_ITERATIONS_PER_CLOCK) : 1;
        iterationsToClock = iterationsPerClock;
        return now;
    }

    /** Whether it is time to arm the sources that have been idle. */
    boolean takeSweep() {
        if (now - lastSweep < SWEEP_NANOS) {
            return false;
        }
        lastSweep = now;
        eagerSweeps = Math.max(0, eagerSweeps - 1);
        return true;
    }

    boolean isKernelPollDue() {
        boolean busy = kernelWasQuiet && (worked || now - lastWork < BUSY_KERNEL_POLL_NANOS);
        return now - lastKernelPoll >= (busy ? BUSY_KERNEL_POLL_NANOS : KERNEL_POLL_NANOS);
    }

    void onKernelPoll(int ready) {
        lastKernelPoll = now;
        kernelWasQuiet = ready == 0;
        worked |= ready > 0;
    }

    /** The kernel is being asked out of turn. */
    void restartKernelPolls() {
        iterationsToClock = 0;
        lastKernelPoll = clock.getAsLong();
    }

    /** Dates the work that was done since the clock was read before. */
    void dateWork() {
        if (worked) {
            worked = false;
            lastWork = now;
        }
    }

    long idleNanos() {
        return worked ? 0 : now - lastWork;
    }

    /** Whether an adaptive loop has nothing more to expect. */
    boolean hasSpunEnough() {
        return idleNanos() >= spinNanos || skipsSpinning;
    }

    void skipSpinning() {
        skipsSpinning |= wokeAt == ASLEEP || clock.getAsLong() - wokeAt < spinNanos;
    }

    /** Whether the kernel is asked in every iteration. */
    boolean isEager() {
        return eagerSweeps > 0;
    }

    void startEagerness() {
        // The first sweep may be due at once.
        eagerSweeps = 2;
    }

    void endEagerness() {
        eagerSweeps = 0;
    }

    void onSleep() {
        skipsSpinning = false;
        wokeAt = ASLEEP;
        endEagerness();
    }

    void onWake(int work) {
        worked |= work > 0;
        endEagerness();
        restartKernelPolls();
        wokeAt = lastKernelPoll;
    }
}
