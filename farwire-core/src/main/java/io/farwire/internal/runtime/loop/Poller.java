package io.farwire.internal.runtime.loop;

/** The operating system's way to wait, for one loop. Only its thread may call the methods that do not say otherwise. */
public interface Poller extends AutoCloseable {
    /**
     * Runs the callback of everything that is ready, and returns how many there were.
     *
     * @param timeoutNanos how long to wait if nothing is ready; zero does not wait
     */
    int poll(long timeoutNanos);

    /** Whether the loop's thread is asleep in {@link #poll}, rather than in one of its callbacks. Any thread. */
    default boolean isWaiting() {
        return false;
    }

    /** Ends the current or the next wait. Any thread, also during and after {@link #close()}. */
    void wakeup();

    /** Runs {@code onReadable} in each poll that finds the descriptor readable, until the result is closed. */
    Watch watch(int descriptor, Runnable onReadable);

    @Override
    void close();

    /** Close it before its descriptor. Its callback never runs afterwards, not even later in the same poll. */
    interface Watch extends AutoCloseable {
        @Override
        void close();
    }
}
