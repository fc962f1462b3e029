package io.farwire.internal.loop;

/** The operating system's way to wait, for one loop. Only {@link #wakeup()} may be called from another thread. */
public interface Poller extends AutoCloseable {
    /**
     * Runs the callback of everything that is ready, and returns how many there were.
     *
     * @param timeoutNanos how long to wait if nothing is ready; zero does not wait
     */
    int poll(long timeoutNanos);

    /** Ends the current or the next wait. Harmless during and after {@link #close()}. */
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
