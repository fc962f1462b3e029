package io.farwire;

import java.util.concurrent.CompletableFuture;

/** A peer's right to a range of a region. It ends when revoked, or with its connection. Any thread may use it. */
public interface Grant extends AutoCloseable {
    /** What the peer passes to {@link Connection#redeem}. It means nothing on any other connection, and a grant to all peers is found by its id instead. */
    long token();

    /**
     * Completes once the peer can use the grant, or fails with the reason why not, such as the locked-memory limit.
     * There is no need to wait for it. A grant to all peers is prepared when each looks it up, and is ready at once.
     */
    CompletableFuture<Void> ready();

    /**
     * Ends the grant without blocking. The result completes once no access can land any more. Transfers under way
     * finish first; a peer that does not release it within {@code revoke-timeout} loses its connection. Cancelling
     * the result, or its timing out, takes effect only then too.
     */
    CompletableFuture<Void> revoke();

    /** Revokes, and off a loop's thread waits for that. */
    @Override
    void close();
}
