package io.farwire.internal.loop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A future that a loop completes. That loop's own thread would wait for it for ever, and is refused instead. */
public final class LoopFuture<T> extends CompletableFuture<T> {
    private final EventLoop loop;

    public LoopFuture(EventLoop loop) {
        this.loop = loop;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new LoopFuture<>(loop);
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
        if (!isDone() && loop.inLoop() && !loop.isClosed()) {
            throw new IllegalStateException(
                    "Waiting for this future blocks the loop that has to complete it. Chain a callback, or poll the loop until isDone().");
        }
    }
}
