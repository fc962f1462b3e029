package io.farwire.internal.runtime.memory;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** A counted range of a slab. Whoever might still touch it, the card included, holds a count. */
public abstract class Memory {
    /** Never started, so it owns no confined memory. */
    private static final Thread OTHER_THREAD = unstartedThread();

    private final AtomicInteger count = new AtomicInteger(1);
    private final Slab slab;
    private final long offset;
    private final long capacity;

    /** Starts with one count, the caller's. */
    protected Memory(Slab slab, long offset, long capacity) {
        this.slab = slab;
        this.offset = offset;
        this.capacity = capacity;
    }

    private static Thread unstartedThread() {
        // It lives as long as this class, so it must not keep the thread group or class loader of the first caller.
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = new Thread(root, null, "farwire-unstarted", 0, false);
        thread.setContextClassLoader(null);
        return thread;
    }

    /** Checks that the application's memory has an address, and that a loop's thread may use it. */
    public static void checkLendable(MemorySegment segment) {
        if (!segment.isNative() || !isShared(segment)) {
            throw new IllegalArgumentException(
                    "This memory is on the heap, confined to one thread, or closed. Allocate it with Arena.ofShared().");
        }
    }

    /** Whether any thread may use the segment now. */
    public static boolean isShared(MemorySegment segment) {
        return segment.isAccessibleBy(OTHER_THREAD) && segment.scope().isAlive();
    }

    /** Wraps the application's memory for the length of one send. */
    public static Memory lent(MemorySegment segment) {
        return new Memory(new Slab(null, Slab.LENT, segment, null), 0, segment.byteSize()) {
            @Override
            protected void recycle() {}
        };
    }

    public final Slab slab() {
        return slab;
    }

    /** The whole slab, in which this starts at {@link #offset()}. */
    public final MemorySegment base() {
        return slab.segment();
    }

    public final long offset() {
        return offset;
    }

    public final long capacity() {
        return capacity;
    }

    /** Adds a count. The caller must hold one. */
    public final void retain() {
        if (count.getAndUpdate(held -> held > 0 ? held + 1 : held) <= 0) {
            throw new IllegalStateException("This memory has been released.");
        }
    }

    public final void release() {
        int left = count.decrementAndGet();
        if (left == 0) {
            recycle();
        } else if (left < 0) {
            throw new IllegalStateException("This memory was released twice.");
        }
    }

    final void revive() {
        count.lazySet(1);
    }

    /** Runs on the thread that dropped the last count. */
    protected abstract void recycle();
}
