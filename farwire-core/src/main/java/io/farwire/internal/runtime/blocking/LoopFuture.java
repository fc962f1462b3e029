package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.loop.EventLoop;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** A future that a loop completes. That loop's own thread would wait for it for ever, and is refused instead. */
public class LoopFuture<T> extends CompletableFuture<T> {
    private final BooleanSupplier needsCaller;

    public LoopFuture(EventLoop loop) {
        this(() -> loop.inLoop() && !loop.isClosed());
    }

    /** @param needsCaller whether completing it may take a loop that the calling thread drives */
    public LoopFuture(BooleanSupplier needsCaller) {
        this.needsCaller = needsCaller;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(needsCaller);
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        checkMayWait();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        checkMayWait();
        return super.get(timeout, unit);
    }

    @Override
    public T join() {
        checkMayWait();
        return super.join();
    }

    private void checkMayWait() {
        if (!isDone() && needsCaller.getAsBoolean()) {
            throw new IllegalStateException(
                    "Waiting for this future blocks the loop that has to complete it. Chain a callback, or poll the loop until isDone().");
        }
    }
}
