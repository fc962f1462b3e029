package io.farwire.sim;

import io.farwire.internal.runtime.loop.EventLoop;
import java.time.Duration;
import java.util.function.LongToIntFunction;

/**
 * Stands in for a loop's thread. When the loop would block, its poller returns a token piece of work instead, and the
 * loop gets no iteration until it is stirred. An iteration never polls an armed queue, so a lost wake-up still hangs.
 */
final class LoopDriver {
    private static final long FOREVER_NANOS = Duration.ofDays(1).toNanos();
    private static final int TOKEN_WORK = 1;
    private static final long NEVER = Long.MAX_VALUE;

    private final Simulation sim;
    private final EventLoop loop;
    private final SimPoller poller;
    private final LongToIntFunction poll;
    private final Runnable turn = this::turn;
    private boolean stirred;
    private boolean turning;
    private long sleepNanos;
    private long alarm = NEVER;
    private long frozenUntil;

    /** When the work that it has been charged for will be done. */
    private long busyUntil;

    /** @param poll polls the loop with a timeout, which is zero for an iteration that does not arm */
    LoopDriver(Simulation sim, EventLoop loop, LongToIntFunction poll) {
        this.poll = poll;
        this.sim = sim;
        this.loop = loop;
        poller = (SimPoller) loop.poller();
        poller.driver = this;
        stir();
    }

    boolean isStirred() {
        return stirred;
    }

    void stir() {
        if (!stirred && !turning && !loop.isClosed()) {
            stirred = true;
            sim.agenda.software(
                    Math.max(0, Math.max(frozenUntil, busyUntil) - sim.nanoTime()) + sim.dice.delay(), turn);
        }
    }

    void freeze(long nanos) {
        frozenUntil = sim.nanoTime() + nanos;
        stirred = false; // The iteration that is due may be at the end of a longer freeze.
        stir();
    }

    /** Returns when that work will be done. */
    long charge(long nanos) {
        busyUntil = Math.max(busyUntil, sim.nanoTime()) + nanos;
        return busyUntil;
    }

    boolean isClosing() {
        return loop.isClosed();
    }

    int sleep(long timeoutNanos) {
        sleepNanos = timeoutNanos;
        return TOKEN_WORK;
    }

    private void turn() {
        stirred = false;
        if (loop.isClosed() || frozenUntil > sim.nanoTime()) {
            stir();
            return;
        }
        sleepNanos = 0;
        turning = true;
        sim.running = this;
        int work = poll.applyAsInt(sim.dice.oneIn(4) ? 0 : FOREVER_NANOS);
        turning = false;
        sim.running = null;
        boolean slept = sleepNanos > 0;
        boolean worked = work > (slept ? TOKEN_WORK : 0);
        if (worked) {
            sim.stirLoops(this);
        }
        if (worked || !slept || poller.isReady() || poller.isWoken()) {
            stir();
            return;
        }
        sim.sleeps++;
        if (sleepNanos < FOREVER_NANOS / 2) {
            setAlarm(sim.nanoTime() + sleepNanos);
        }
    }

    private void setAlarm(long time) {
        if (time < alarm) {
            alarm = time;
            sim.agenda.software(time - sim.nanoTime(), () -> {
                if (alarm == time) {
                    alarm = NEVER;
                    stir();
                }
            });
        }
    }
}
