package io.farwire.internal.runtime.loop;

import java.util.concurrent.atomic.AtomicLong;

/** Runs one loop's timers, and keeps count of how late they were. */
public final class Timers {
    /** A timer this late shows a stall, rather than the scheduler's usual delay. */
    private static final long STALL_NANOS = 100_000_000;

    final TimerHeap heap = new TimerHeap();

    private final AtomicLong fired = new AtomicLong();
    private volatile long lagNanos;
    private long stalledNanos;
    private long stallCountedTo;

    Timers(long now) {
        stallCountedTo = now;
    }

    /** Returns how many were due. */
    int run(long now) {
        int done = 0;
        for (Timer timer = heap.first(); timer != null && timer.deadline - now < 0; timer = heap.first()) {
            heap.remove(timer);
            lagNanos = now - timer.deadline;
            if (lagNanos > STALL_NANOS) {
                stalledNanos += Math.min(lagNanos, now - stallCountedTo);
                stallCountedTo = now;
            }
            done++;
            fired.lazySet(fired.get() + 1);
            timer.fire();
        }
        return done;
    }

    /** When a sleep that may last until the deadline has to end. */
    long wakeBy(long deadline) {
        Timer first = heap.first();
        return first != null && first.deadline - deadline < 0 ? first.deadline + 1 : deadline;
    }

    /** How long timers have been held up in all, by callbacks or by pauses of the process. */
    long stalledNanos() {
        return stalledNanos;
    }

    /** How late the last timer ran. Any thread. */
    long lagNanos() {
        return lagNanos;
    }

    /** Any thread. */
    public long fired() {
        return fired.get();
    }
}
