package io.farwire.internal.connection.rpc;

import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.ReplyHandler;
import io.farwire.internal.runtime.failure.Failures;
import java.util.concurrent.CompletableFuture;

/** The future form of a request. */
public sealed class FutureReply implements ReplyHandler permits BlockingReply {
    private final CompletableFuture<Message> future;

    public FutureReply(CompletableFuture<Message> future) {
        this.future = future;
    }

    final boolean isDone() {
        return future.isDone();
    }

    final Message result() throws FarwireException, InterruptedException {
        return Failures.await(future);
    }

    /** Ties the request to the future, so that whoever ends the future early cancels the request. */
    CompletableFuture<Message> cancelling(Requester requester) {
        var _ = future.whenComplete((_, failure) -> {
            if (failure != null && !(failure instanceof FarwireException)) {
                requester.cancel(this, 0);
            }
        });
        return future;
    }

    @Override
    public void onReply(long context, Message reply) {
        try {
            Message kept = reply.retain();
            if (!future.complete(kept)) {
                kept.close();
            }
        } catch (OutOfMemoryError exhausted) {
            onFailure(context, Failures.of(exhausted));
        }
    }

    @Override
    public void onFailure(long context, FarwireException failure) {
        future.completeExceptionally(failure);
    }
}
