package io.farwire.internal.runtime.concurrent;

import io.farwire.internal.runtime.log.Log;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;

/**
 * Resources that are freed together, when the last reference to them is released. That is how a loop can finish with
 * something that a worker is still using, without waiting for it.
 */
public final class RefCountedScope extends RefCounted {
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private final Runnable free = this::free;
    private final Executor executor;

    /** Its resources are freed by whoever releases it last. */
    public RefCountedScope() {
        this(Runnable::run);
    }

    /** For resources that are too slow to free on a loop. */
    public RefCountedScope(Executor workers) {
        executor = workers;
    }

    /** Clean-ups run last first, so a resource is freed before those that it was made from. */
    public synchronized void onRelease(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    /** Keeps {@code other} for as long as this lasts. */
    public void keep(RefCountedScope other) {
        other.retain();
        onRelease(other::release);
    }

    @Override
    protected void recycle() {
        try {
            executor.execute(free);
        } catch (OutOfMemoryError _) {
            free();
        }
    }

    private void free() {
        cleanUps.forEach(RefCountedScope::quietly);
        cleanUps.clear();
    }

    /** One resource that will not close must not keep the rest open. */
    public static void quietly(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (RuntimeException | Error failure) {
            report(failure);
        }
    }

    private static void report(Throwable failure) {
        try {
            Log.warn("An RDMA resource could not be freed.", failure);
        } catch (OutOfMemoryError _) {
            // The first use of a string constant takes heap.
        }
    }
}
