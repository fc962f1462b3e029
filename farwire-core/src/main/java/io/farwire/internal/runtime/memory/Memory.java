package io.farwire.internal.runtime.memory;

import io.farwire.internal.runtime.concurrent.RefCounted;
import io.farwire.internal.runtime.concurrent.Threads;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A range of a slab. Whoever might still touch it, the card included, holds a reference. */
public abstract class Memory extends RefCounted {
    /** Never started, so it owns no confined memory. */
    private static final Thread OTHER_THREAD = Threads.unstarted();

    private final Slab slab;
    private final long offset;
    private final long capacity;

    /** Starts with one reference, the caller's. */
    protected Memory(Slab slab, long offset, long capacity) {
        this.slab = slab;
        this.offset = offset;
        this.capacity = capacity;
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
        return new Memory(new Slab(null, Slab.LENT, segment, null, false), 0, segment.byteSize()) {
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

    /** What to refer to for as long as a peer takes to read it, or null if that would keep others from receiving. */
    public @Nullable Memory sharable() {
        return this;
    }

    final void reuse() {
        resetReferences();
    }
}
