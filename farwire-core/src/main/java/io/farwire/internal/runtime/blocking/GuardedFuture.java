package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.concurrent.Deadlines;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of an operation that uses the caller's memory. Every way to end it, or a stage chained on it, first closes
 * the operation's {@link AccessGuard}, and takes effect only when the access under way has ended.
 *
 * <p>People reuse a buffer right after {@code cancel}, so the methods that end it wait for that where the thread may
 * wait. On a loop they return false instead, and take effect later.
 */
public final class GuardedFuture<T> extends LoopFuture<T> {
    private final AccessGuard guard;
    private final Duration revokeTimeout;
    private final BooleanSupplier needsCaller;
    private final BooleanSupplier mayBlock;

    /**
     * @param needsCaller whether completing it may take a loop that the calling thread drives
     * @param mayBlock whether the calling thread can wait without stopping some loop
     */
    public GuardedFuture(
            AccessGuard guard, Duration revokeTimeout, BooleanSupplier needsCaller, BooleanSupplier mayBlock) {
        super(needsCaller);
        this.guard = guard;
        this.revokeTimeout = revokeTimeout;
        this.needsCaller = needsCaller;
        this.mayBlock = mayBlock;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new GuardedFuture<>(guard, revokeTimeout, needsCaller, mayBlock);
    }

    /** As {@link #complete}, but never waits. */
    public void completeWhenIdle(@Nullable T value) {
        if (guard.closeIfIdle()) {
            super.complete(value);
        } else {
            guard.close(() -> super.complete(value));
        }
    }

    /** As {@link #completeExceptionally}, but never waits. */
    public void failWhenIdle(Throwable failure) {
        if (guard.closeIfIdle()) {
            super.completeExceptionally(failure);
        } else {
            guard.close(() -> super.completeExceptionally(failure));
        }
    }

    @Override
    public boolean complete(T value) {
        return end(() -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        Objects.requireNonNull(failure);
        return end(() -> super.completeExceptionally(failure));
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
        return end(() -> super.cancel(mayInterrupt));
    }

    @Override
    public void obtrudeValue(T value) {
        end(() -> {
            super.obtrudeValue(value);
            return true;
        });
    }

    @Override
    public void obtrudeException(Throwable failure) {
        Objects.requireNonNull(failure);
        end(() -> {
            super.obtrudeException(failure);
            return true;
        });
    }

    @Override
    public CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        var _ = CompletableFuture.<T>supplyAsync(supplier::get, executor).whenComplete((value, failure) -> {
            if (failure == null) {
                completeWhenIdle(value);
            } else {
                failWhenIdle(failure);
            }
        });
        return this;
    }

    @Override
    public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return after(timeout, unit, () -> failWhenIdle(new TimeoutException()));
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return after(timeout, unit, () -> completeWhenIdle(value));
    }

    /** The JDK's own timeouts would call the methods that wait, on the one thread that times all futures. */
    private CompletableFuture<T> after(long timeout, TimeUnit unit, Runnable action) {
        CompletableFuture<Boolean> expired = new CompletableFuture<>();
        var _ = expired.thenAccept(isExpired -> {
            if (isExpired) {
                action.run();
            }
        });
        var _ = whenComplete((_, _) -> expired.complete(false));
        var _ = expired.completeOnTimeout(true, timeout, unit);
        return this;
    }

    private boolean end(BooleanSupplier ending) {
        CompletableFuture<Boolean> took = new CompletableFuture<>();
        guard.close(() -> took.complete(ending.getAsBoolean()));
        if (took.isDone() || needsCaller.getAsBoolean() || !mayBlock.getAsBoolean()) {
            return took.getNow(false);
        }
        // A loop ends the access within revoke-timeout, so this deadline passes only if the loop or a disk has stalled.
        long timeout = 2 * Deadlines.nanos(revokeTimeout);
        // Joining outlasts an interrupt, which is a common reason to cancel.
        return took.completeOnTimeout(false, timeout, TimeUnit.NANOSECONDS).join();
    }
}
