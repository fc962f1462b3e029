package io.farwire.internal.runtime.blocking;

import io.farwire.Completion;
import io.farwire.FarwireException;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A {@link Completion} that completes a future, once the operation has left its guard. Any thread may use it. */
public final class Promise<T> implements Completion {
    private final GuardedFuture<T> future;
    private final ObjLongConsumer<GuardedFuture<T>> succeed;

    Promise(GuardedFuture<T> future, ObjLongConsumer<GuardedFuture<T>> succeed) {
        this.future = future;
        this.succeed = succeed;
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
        future.failWhenIdle(failure);
    }

    public CompletableFuture<T> future() {
        return future;
    }
}
