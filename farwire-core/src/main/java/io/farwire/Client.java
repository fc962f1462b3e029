package io.farwire;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Makes requests of a service at one or more addresses, and keeps a connection to one of them for that. Any thread may use it.
 *
 * <p>It connects when a request needs it. It tries the addresses in turn, looks their names up each time, and after a round that fails
 * pauses for a random time that grows to 2 s. Requests wait for that within their timeouts.
 *
 * <p>If the connection ends, a request that certainly did not reach the server goes on the next one. So does any that was made through
 * {@link #idempotent()}. Any other fails, with {@link FarwireException#isSafeToRetry()} false: it may have run, but not twice.
 */
public interface Client extends RequestSender, AutoCloseable {
    /** This client, with its requests on the {@linkplain Connection#lane(String, Priority) lane} of this name. */
    Client lane(String name, Priority priority);

    /** This client, with its requests marked as safe to run more than once. */
    Client idempotent();

    /** The present connection, or the next, for messages and regions. It stays the client's. */
    CompletableFuture<Connection> connection(Duration timeout);

    /**
     * Fails the requests that wait, and closes its newest connection as {@link Connection#close()} does. That ends the
     * other views of this client too.
     */
    @Override
    void close();
}
