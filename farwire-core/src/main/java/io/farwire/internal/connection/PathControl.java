package io.farwire.internal.connection;

import java.util.concurrent.CompletableFuture;

/** What a self-test may do to a connection, beyond the API. */
public interface PathControl {
    /** Ends an RDMA path as if its card had failed. The result is false if there is none that could be replaced. */
    CompletableFuture<Boolean> endCardPath();
}
