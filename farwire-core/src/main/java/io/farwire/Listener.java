package io.farwire;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A bound address. Any thread may use it. */
public interface Listener extends AutoCloseable {
    /** The address that peers connect to, with the port that was picked if 0 was asked for. */
    Address address();

    /**
     * Waits for the next connection that was given {@link Handler#blocking()}. The caller owns it.
     *
     * @throws FarwireException {@code CLOSED} once the listener is closed, or the failure that ended it
     */
    Connection accept() throws FarwireException, InterruptedException;

    /** As {@link #accept()}, failing with {@code TIMED_OUT} after {@code timeout}. */
    Connection accept(Duration timeout) throws FarwireException, InterruptedException;

    /** Completes with the cause when the listener ends: {@code CLOSED}, or a failure such as its device's removal. */
    CompletableFuture<FarwireException> closed();

    /** Frees the address. Connections that the application already has go on. */
    @Override
    void close();
}
