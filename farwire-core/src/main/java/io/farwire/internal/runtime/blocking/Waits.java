package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.loop.EventLoop;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * How another thread waits for something that a loop does. The application's thread that drove a loop may have ended,
 * and then the waiter polls in its place.
 */
public final class Waits {
    /** How often a waiter looks whether the loop's thread is still there. */
    private static final long LOOK_NANOS = 100_000_000;

    /** So that a busy machine does not look like a loop that nobody polls. */
    private static final long LEAST_TIMEOUT_NANOS = 2_000_000_000;

    /** One wait, which may also return early with nothing. */
    public interface Attempt<T> {
        @Nullable
        T await(long nanos) throws InterruptedException;
    }

    private Waits() {}

    /**
     * Repeats the attempt until it has a result, and returns null if the time is up first.
     *
     * @param loop may be null if it has a thread of its own
     */
    public static <T> @Nullable T await(@Nullable EventLoop loop, long timeoutNanos, Attempt<T> attempt)
            throws InterruptedException {
        long deadline = Deadlines.after(System.nanoTime(), timeoutNanos);
        long left = timeoutNanos;
        do {
            long nanos =
                    loop == null || loop.hasOwnThread() ? left : loop.pollIfOrphaned() ? 0 : Math.min(left, LOOK_NANOS);
            T result = attempt.await(nanos);
            if (result != null) {
                return result;
            }
            left = deadline - System.nanoTime();
        } while (left > 0);
        return null;
    }

    /** Returns whether the future is done, in whichever way. */
    public static boolean await(EventLoop loop, long timeoutNanos, Future<?> future) throws InterruptedException {
        Attempt<Future<?>> attempt = nanos -> {
            try {
                future.get(nanos, TimeUnit.NANOSECONDS);
            } catch (ExecutionException | CancellationException | TimeoutException _) {
                // The caller asks the future how it ended.
            }
            return future.isDone() ? future : null;
        };
        return await(loop, timeoutNanos, attempt) != null;
    }

    /** Waits for the future, and returns false if the loop runs no timer for {@code timeoutNanos}. */
    public static boolean awaitWhilePolled(EventLoop loop, long timeoutNanos, Future<?> future)
            throws InterruptedException {
        long before;
        do {
            before = loop.timers.fired();
            if (await(loop, Math.max(timeoutNanos, LEAST_TIMEOUT_NANOS), future)) {
                return true;
            }
        } while (loop.hasOwnThread() || loop.timers.fired() != before);
        return false;
    }
}
