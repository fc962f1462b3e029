package io.farwire;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * An event loop that the application drives. The first thread to poll it owns it: all its callbacks run inside that
 * thread's calls to {@code poll}, and that thread's sends go straight to the transport, leaving at the next
 * {@code poll} or {@link #flush()}. Poll more often than the peers' {@code idle-timeout}.
 */
public interface Loop extends Endpoint, Executor, AutoCloseable {
    /** Does the work that is ready, without waiting, and returns how much there was. Owner only. */
    int poll();

    /**
     * Polls until there is work, {@link #wakeup()} is called, the thread is interrupted or {@code timeout} passes,
     * waiting as the {@code wait} setting says. Owner only.
     */
    int poll(Duration timeout);

    /** Starts what the owner has sent since the last poll on its way. Owner only. */
    void flush();

    /** Ends the current or the next {@link #poll(Duration)}. Any thread. */
    void wakeup();

    /**
     * Runs {@code task} in a coming poll. Any thread.
     *
     * @throws java.util.concurrent.RejectedExecutionException if the loop is closed or its queue is full
     */
    @Override
    void execute(Runnable task);

    /**
     * Runs {@code task} in a poll after {@code delay}. Any thread. The result completes when it has run, or fails with what it threw, or with
     * {@code CLOSED} if the loop closes first. Cancelling it stops the timer. It throws as {@link #execute} does.
     */
    CompletableFuture<Void> schedule(Runnable task, Duration delay);

    /**
     * Closes this loop's listeners and connections, polling until they are closed. Owner only, outside a callback.
     *
     * @throws java.io.UncheckedIOException if a peer did not confirm what was sent. The loop is closed all the same
     */
    @Override
    void close();
}
