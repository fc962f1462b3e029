package io.farwire.internal.connection.rpc;

import java.util.concurrent.CompletableFuture;

/** The reply that a thread waits for. The application never sees its future, so completing that runs none of its code. */
final class BlockingReply extends FutureReply {
    BlockingReply() {
        super(new CompletableFuture<>());
    }
}
