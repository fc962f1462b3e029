package io.farwire;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Sends what a {@link Flow.Publisher} gives it as messages, and asks for the next only when the lane has accepted the last. */
public final class LaneSubscriber implements Flow.Subscriber<ByteBuffer> {
    private final Lane lane;
    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private volatile CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    private volatile Flow.@Nullable Subscription subscription;

    /** The lane stays open at the end. */
    public LaneSubscriber(Lane lane) {
        this.lane = lane;
    }

    /** Completes once the last message has been accepted, or fails as the publisher or the lane did. Cancelling it unsubscribes. */
    public CompletableFuture<Void> done() {
        return done;
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
        Objects.requireNonNull(given);
        if (subscription != null) {
            given.cancel();
            return;
        }
        subscription = given;
        var _ = done.whenComplete((_, failure) -> {
            if (failure != null) {
                given.cancel();
            }
        });
        given.request(1);
    }

    @Override
    public void onNext(ByteBuffer message) {
        // A publisher may give the same buffer to other subscribers.
        CompletableFuture<Void> accepted = lane.sendAsync(message.duplicate());
        last = accepted;
        var _ = accepted.whenComplete((_, failure) -> {
            if (failure == null) {
                Objects.requireNonNull(subscription).request(1);
            } else {
                done.completeExceptionally(failure);
            }
        });
    }

    @Override
    public void onError(Throwable failure) {
        done.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
        var _ = last.thenAccept(done::complete);
    }
}
