package io.farwire.internal.runtime.loop;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.spi.IoLoop;
import java.time.Duration;

/** A reusable alarm. Only its loop's thread may use it. */
public final class Timer implements IoLoop.Alarm {
    static final int IDLE = -1;

    private final EventLoop loop;
    private final Runnable action;
    long deadline;
    int index = IDLE;
    private boolean excludesStalls;
    private long stalledAtStart;
    private long allowedNanos;

    public Timer(EventLoop loop, Runnable action) {
        this.loop = loop;
        this.action = action;
    }

    @Override
    public void start(long delayNanos) {
        cancel();
        excludesStalls = false;
        deadline = Deadlines.after(loop.nanoTime(), delayNanos);
        loop.timers.heap.add(this);
    }

    public void start(Duration delay) {
        start(Deadlines.nanos(delay));
    }

    /** As {@link #start(Duration)}, for time that a peer is given. What this loop loses to stalls is made up, once. */
    public void startExcludingStalls(Duration delay) {
        start(delay);
        excludesStalls = true;
        allowedNanos = Deadlines.nanos(delay);
        stalledAtStart = loop.timers.stalledNanos();
    }

    void fire() {
        long lost = loop.timers.stalledNanos() - stalledAtStart;
        if (excludesStalls && lost > 0) {
            // The peer's answer may take another round trip, so it gets the lost time from now on.
            start(Math.min(lost, allowedNanos));
        } else {
            action.run();
        }
    }

    @Override
    public boolean isRunning() {
        return index != IDLE;
    }

    @Override
    public void cancel() {
        if (isRunning()) {
            loop.timers.heap.remove(this);
        }
    }
}
