package io.farwire.internal.line;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.LoopFuture;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A {@link Completion} that completes a future. */
public final class Promise<T> implements Completion {
    private final CompletableFuture<T> future;
    private final ObjLongConsumer<CompletableFuture<T>> succeed;

    private Promise(EventLoop loop, ObjLongConsumer<CompletableFuture<T>> succeed) {
        this.future = new LoopFuture<>(loop);
        this.succeed = succeed;
    }

    public static Promise<Void> ofNothing(EventLoop loop) {
        return new Promise<>(loop, (future, _) -> future.complete(null));
    }

    public static Promise<Long> ofValue(EventLoop loop) {
        return new Promise<>(loop, CompletableFuture::complete);
    }

    @Override
    public void onComplete(long value, @Nullable FarwireException failure) {
        if (failure == null) {
            succeed.accept(future, value);
        } else {
            fail(failure);
        }
    }

    public void fail(FarwireException failure) {
        future.completeExceptionally(failure);
    }

    public CompletableFuture<T> future() {
        return future;
    }
}
