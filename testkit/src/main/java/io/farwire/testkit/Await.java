package io.farwire.testkit;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for something that sends no event. The deadline only ends a hang: it says nothing about speed. */
public final class Await {
    /** Long enough for an emulated guest on a busy machine. */
    public static final Duration DEADLINE = Duration.ofMinutes(2);

    private static final long LONGEST_PAUSE_MILLIS = 50;

    private Await() {}

    /** Returns once {@code condition} holds, or fails the test after {@link #DEADLINE}. */
    public static void until(String what, Callable<Boolean> condition) {
        until(what, DEADLINE, condition);
    }

    /** Returns once {@code condition} holds, or fails the test after {@code deadline}. */
    public static void until(String what, Duration deadline, Callable<Boolean> condition) {
        long start = System.nanoTime();
        try {
            for (long pause = 1; !condition.call(); pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
                if (System.nanoTime() - start > deadline.toNanos()) {
                    throw new AssertionError("Waited " + deadline.toMillis() + " ms in vain for: " + what);
                }
                Thread.sleep(pause);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while waiting for: " + what, e);
        } catch (Exception e) {
            throw new AssertionError("Failed while waiting for: " + what, e);
        }
    }
}
