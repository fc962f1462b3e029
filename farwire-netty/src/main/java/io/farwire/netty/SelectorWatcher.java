package io.farwire.netty;

import io.farwire.spi.Adapters;
import java.io.IOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * A thread that waits on a selector for an event loop, which sleeps elsewhere. The JDK hides a selector's descriptor, so the
 * loop cannot watch that itself. The thread selects once for each {@link #start()}, and never touches a channel.
 */
final class SelectorWatcher {
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(10);

    private final Selector selector;
    private final Runnable wakeLoop;
    private final Semaphore starts = new Semaphore(0);
    private final Thread thread = Adapters.daemon("farwire-netty-selector", this::run);
    private volatile boolean watching;

    SelectorWatcher(Selector selector, Runnable wakeLoop) {
        this.selector = selector;
        this.wakeLoop = wakeLoop;
        thread.start();
    }

    /** While it is not, the loop must not sleep. */
    boolean isWatching() {
        return watching;
    }

    /** Watches until a key is ready, and then wakes the loop. For the loop, while this is not watching. */
    void start() {
        watching = true;
        starts.release();
    }

    /** Ends the watch soon. A select that is under way would not notice that a key has changed. */
    void stop() {
        if (watching) {
            selector.wakeup();
        }
    }

    private void run() {
        while (selector.isOpen()) {
            starts.acquireUninterruptibly();
            try {
                // An interrupt would end every select at once.
                var _ = Thread.interrupted();
                selector.select(_ -> {});
            } catch (ClosedSelectorException _) {
                return;
            } catch (IOException | OutOfMemoryError _) {
                // The loop selects next, and deals with a failure that lasts.
            }
            watching = false;
            wakeLoop.run();
        }
    }

    /** Waits for the thread, once the selector has been closed. */
    void awaitExit() {
        starts.release();
        // A pending interrupt would cut the wait short.
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(EXIT_TIMEOUT);
        } catch (InterruptedException _) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
