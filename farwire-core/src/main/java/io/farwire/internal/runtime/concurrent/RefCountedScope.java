package io.farwire.internal.runtime.concurrent;

import io.farwire.internal.runtime.log.FailureLog;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Resources that are freed together, when the last reference to them is released. That is how a loop can finish with
 * something that a worker is still using, without waiting for it.
 */
public final class RefCountedScope extends RefCounted {
    private static final FailureLog NOT_FREED = FailureLog.warning("An RDMA resource could not be freed.");

    /** Adding so many takes no heap. */
    private static final int USUAL_CLEAN_UPS = 16;

    private final List<Runnable> cleanUps = new ArrayList<>(USUAL_CLEAN_UPS);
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

    /** A scope that takes over a reference, even if there is no heap to make it. */
    public static RefCountedScope owning(RefCounted reference) {
        try {
            RefCountedScope scope = new RefCountedScope();
            scope.onRelease(reference::release);
            return scope;
        } catch (OutOfMemoryError full) {
            reference.release();
            throw full;
        }
    }

    /** Clean-ups run last first, so a resource is freed before those that it was made from. */
    public synchronized void onRelease(Runnable cleanUp) {
        cleanUps.add(cleanUp);
    }

    /** Keeps {@code other} for as long as this lasts. */
    public void keep(RefCountedScope other) {
        Runnable release = other::release;
        other.retain();
        onRelease(release);
    }

    /**
     * Takes over what has just been made, and frees it at once if there is no heap to note it.
     *
     * @param free must capture nothing, or making it would be one more place to run out
     */
    public <T> T own(T resource, Consumer<T> free) {
        try {
            onRelease(() -> free.accept(resource));
            return resource;
        } catch (OutOfMemoryError full) {
            free.accept(resource);
            throw full;
        }
    }

    @Override
    protected void recycle() {
        quietlyOn(executor, free);
    }

    private void free() {
        while (!cleanUps.isEmpty()) {
            quietly(cleanUps.removeLast());
        }
    }

    /** The caller runs the clean-up itself if there is no heap to hand it over. */
    public static void quietlyOn(Executor executor, Runnable cleanUp) {
        try {
            executor.execute(cleanUp);
        } catch (OutOfMemoryError _) {
            quietly(cleanUp);
        }
    }

    /** One resource that will not close must not keep the rest open. */
    public static void quietly(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (RuntimeException | Error failure) {
            NOT_FREED.report(failure);
        }
    }
}
