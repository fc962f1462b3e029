package io.farwire.internal.runtime.blocking;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.Line;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A {@link Completion} that completes a future, once the operation has left its guard. Any thread may use it. */
public final class Promise<T> implements Completion {
    private final GuardedFuture<T> future;
    private final ObjLongConsumer<GuardedFuture<T>> succeed;

    private Promise(Line line, AccessGuard guard, ObjLongConsumer<GuardedFuture<T>> succeed) {
        this.future = line.newFuture(guard);
        this.succeed = succeed;
    }

    public static Promise<Void> ofNothing(Line line, AccessGuard guard) {
        return new Promise<>(line, guard, (future, _) -> future.completeWhenIdle(null));
    }

    public static Promise<Long> ofValue(Line line, AccessGuard guard) {
        return new Promise<>(line, guard, GuardedFuture::completeWhenIdle);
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
