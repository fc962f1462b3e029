package io.farwire.internal.rdma;

import io.farwire.internal.log.Log;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Counts the users of some resources, which the last one out frees. That is how a loop can let go of something that a
 * worker is still using, without waiting for it. Any thread may use it.
 */
final class Holds {
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private int count = 1;

    /** Clean-ups run last first, so a resource is freed before those that it was made from. */
    synchronized void atEnd(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    synchronized void retain() {
        if (count == 0) {
            throw new IllegalStateException("The RDMA transport is closed.");
        }
        count++;
    }

    /** Keeps {@code other} for as long as this lasts. */
    void keep(Holds other) {
        other.retain();
        atEnd(other::release);
    }

    void release() {
        synchronized (this) {
            if (--count != 0) {
                return;
            }
        }
        cleanUps.forEach(Holds::quietly);
        cleanUps.clear();
    }

    /** One resource that will not close must not keep the rest open. */
    static void quietly(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (RuntimeException | Error failure) {
            Log.warn("An RDMA resource could not be freed.", failure);
        }
    }
}
