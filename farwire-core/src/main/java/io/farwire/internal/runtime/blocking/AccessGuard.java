package io.farwire.internal.runtime.blocking;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Brackets an operation's accesses to the caller's memory or file, so that its future can end after the last one. Any
 * thread may use it.
 */
public final class AccessGuard {
    private final Consumer<AccessGuard> onDelay;

    private @Nullable List<Runnable> delayed;
    private int accesses;
    private boolean closed;

    public AccessGuard() {
        this(_ -> {});
    }

    /** @param onDelay called if the first {@link #close} has to wait, to hurry the access that is under way */
    public AccessGuard(Consumer<AccessGuard> onDelay) {
        this.onDelay = onDelay;
    }

    /** A guard with one access, which is under way until {@code end} completes. */
    public static AccessGuard heldUntil(CompletableFuture<?> end) {
        AccessGuard guard = new AccessGuard();
        guard.tryEnter();
        var _ = end.whenComplete((_, _) -> guard.exit());
        return guard;
    }

    /** Begins an access, which lasts until {@link #exit()}. Returns false if none may begin any more. */
    public synchronized boolean tryEnter() {
        if (!closed) {
            accesses++;
        }
        return !closed;
    }

    public void exit() {
        List<Runnable> due;
        synchronized (this) {
            if (--accesses > 0 || delayed == null) {
                return;
            }
            due = delayed;
            delayed = null;
        }
        due.forEach(Runnable::run);
    }

    public synchronized boolean isClosed() {
        return closed;
    }

    /** Refuses new accesses if none is under way, and returns whether it did. Unlike {@link #close}, it needs no heap. */
    public synchronized boolean closeIfIdle() {
        closed |= accesses == 0;
        return accesses == 0;
    }

    /** Refuses new accesses, and runs {@code then} once none is under way: here, or in the last {@link #exit()}. */
    public void close(Runnable then) {
        boolean first;
        boolean idle;
        synchronized (this) {
            first = !closed;
            idle = accesses == 0;
            if (!idle) {
                delayed = delayed == null ? new ArrayList<>() : delayed;
                delayed.add(then);
            }
            closed = true;
        }
        if (idle) {
            then.run();
        } else if (first) {
            onDelay.accept(this);
        }
    }
}
