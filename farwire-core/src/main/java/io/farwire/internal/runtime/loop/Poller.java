package io.farwire.internal.runtime.loop;

import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.util.function.IntConsumer;

/** The operating system's way to wait, for one loop. Only its thread may call the methods that do not say otherwise. */
public interface Poller extends AutoCloseable {
    /**
     * Runs the callback of everything that is ready, and returns how many there were.
     *
     * @param timeoutNanos how long to wait if nothing is ready; zero does not wait
     */
    int poll(long timeoutNanos);

    /** As {@link #poll(long)}. A poller whose registrations another thread can use during the wait tells {@code sleeper}. */
    default int poll(long timeoutNanos, Sleeper sleeper) {
        return poll(timeoutNanos);
    }

    /** Whether {@link #poll(long, Sleeper)} tells the sleeper, without which the loop is never leased. */
    default boolean tellsSleeper() {
        return false;
    }

    /** Whether the loop's thread is asleep in {@link #poll}, rather than in one of its callbacks. Any thread. */
    default boolean isWaiting() {
        return false;
    }

    /** Ends the current or the next wait. Any thread, also during and after {@link #close()}. */
    void wakeup();

    /** Runs {@code onReadable} in each poll that finds the descriptor readable, until the result is closed. */
    default Watch watch(int descriptor, Runnable onReadable) {
        try {
            return register(descriptor, IoLoop.IN, _ -> onReadable.run())::close;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        }
    }

    /** As {@link IoLoop#register}. */
    default IoLoop.Interest register(int descriptor, int events, IntConsumer onReady) throws IOException {
        throw new UnsupportedOperationException("Watching a descriptor needs Linux and the setting native=true.");
    }

    /** The same for a channel of the JDK's, which has no event for trouble. Reading is always of interest. */
    default IoLoop.Interest register(SelectableChannel channel, IntConsumer onReady) throws IOException {
        throw new UnsupportedOperationException("Watching a channel needs the setting native=false.");
    }

    /** As {@link IoLoop#descriptor()}. */
    default int descriptor() {
        throw new UnsupportedOperationException("This poller has no descriptor.");
    }

    @Override
    void close();

    /** Close it before its descriptor. Its callback never runs afterwards, not even later in the same poll. */
    interface Watch extends AutoCloseable {
        @Override
        void close();
    }

    /** Told just before a wait, and after it but before any callback. */
    interface Sleeper {
        void onSleep();

        void onWake();
    }
}
