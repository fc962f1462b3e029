package io.farwire.internal.handshake;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.util.random.RandomGenerator;

/** The pause before the next try at a path. It doubles while tries fail or paths die young, so a flapping link cannot thrash. */
final class Backoff {
    private static final long FIRST_NANOS = 100_000_000;

    /** A path that has lasted this long is replaced at once. */
    private static final long STABLE_NANOS = 10_000_000_000L;

    private final EventLoop loop;
    private final RandomGenerator random;
    private final Timer timer;
    private long nanos;

    /** The last pause after a path that died young. Tries that failed before that path came up say nothing about the next. */
    private long flappingNanos;

    private long upSince;
    private boolean hasFailed;

    Backoff(EventLoop loop, RandomGenerator random, Runnable onDue) {
        this.loop = loop;
        this.random = random;
        this.timer = new Timer(loop, onDue);
    }

    boolean isWaiting() {
        return timer.isRunning();
    }

    /** Starts a pause twice as long as the last, within the bounds. */
    void pause(long leastNanos, long mostNanos) {
        nanos = Math.min(Math.max(2 * nanos, Math.max(leastNanos, FIRST_NANOS)), mostNanos);
        // Connections that lost the same card must not all come back together.
        timer.start(nanos - random.nextLong(nanos / 4 + 1));
    }

    void onPathUp() {
        upSince = loop.nanoTime();
    }

    void onPathEnded(long mostNanos) {
        if (!hasFailed || loop.nanoTime() - upSince >= STABLE_NANOS) {
            nanos = 0;
            timer.start(0);
        } else {
            nanos = flappingNanos;
            pause(0, mostNanos);
        }
        flappingNanos = nanos;
        hasFailed = true;
    }

    void cancel() {
        timer.cancel();
    }
}
