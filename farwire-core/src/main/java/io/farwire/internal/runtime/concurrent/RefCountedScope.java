package io.farwire.internal.runtime.concurrent;

import io.farwire.internal.runtime.log.Log;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Counts the users of some resources, which the last one out frees. That is how a loop can let go of something that a
 * worker is still using, without waiting for it. Any thread may use it.
 */
public final class RefCountedScope {
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private int count = 1;

    /** Clean-ups run last first, so a resource is freed before those that it was made from. */
    public synchronized void onRelease(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    public synchronized void retain() {
        if (count == 0) {
            throw new IllegalStateException("The RDMA transport is closed.");
        }
        count++;
    }

    /** Keeps {@code other} for as long as this lasts. */
    public void keep(RefCountedScope other) {
        other.retain();
        onRelease(other::release);
    }

    public void release() {
        synchronized (this) {
            if (--count != 0) {
                return;
            }
        }
        cleanUps.forEach(RefCountedScope::quietly);
        cleanUps.clear();
    }

    /** One resource that will not close must not keep the rest open. */
    public static void quietly(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (RuntimeException | Error failure) {
            Log.warn("An RDMA resource could not be freed.", failure);
        }
    }
}
