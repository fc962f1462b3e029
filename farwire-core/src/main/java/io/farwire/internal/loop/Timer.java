package io.farwire.internal.loop;

import java.time.Duration;

/** A reusable alarm. Only its loop's thread may use it. */
public final class Timer {
    static final int IDLE = -1;

    private final EventLoop loop;
    final Runnable action;
    long deadline;
    int index = IDLE;

    public Timer(EventLoop loop, Runnable action) {
        this.loop = loop;
        this.action = action;
    }

    /** Sets the alarm, replacing any earlier setting. */
    public void start(long delayNanos) {
        cancel();
        deadline = Deadlines.after(loop.nanoTime(), delayNanos);
        loop.timers.add(this);
    }

    public void start(Duration delay) {
        start(Deadlines.nanos(delay));
    }

    public boolean isRunning() {
        return index != IDLE;
    }

    public void cancel() {
        if (isRunning()) {
            loop.timers.remove(this);
        }
    }
}
