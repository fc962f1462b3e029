package io.farwire.internal.runtime.concurrent;

import java.util.concurrent.atomic.AtomicInteger;

/** Something that is freed when its last reference is released. It starts with one, its maker's. Any thread may use it. */
public abstract class RefCounted {

    private final AtomicInteger references = new AtomicInteger(1);

    protected RefCounted() {}

    /** Adds a reference. The caller must hold one. */
    public final void retain() {
        if (references.getAndUpdate(held -> held > 0 ? held + 1 : held) <= 0) {
            throw new IllegalStateException("This resource has been released.");
        }
    }

    public final void release() {
        int left = references.decrementAndGet();
        if (left == 0) {
            recycle();
        } else if (left < 0) {
            throw new IllegalStateException("This resource was released twice.");
        }
    }

    /** Gives something that was recycled a first reference again. */
    protected final void resetReferences() {
        references.lazySet(1);
    }

    /** Runs on the thread that released the last reference. */
    protected abstract void recycle();
}
