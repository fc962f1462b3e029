package io.farwire.internal.runtime.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One native allocation, which is the unit that a card registers. Any thread may use it. */
public final class Slab {
    /** The id of memory that is never registered: what is lent for one send, or shared with a local peer. */
    public static final int LENT = -1;

    /** A registration, which must end before the memory is freed. */
    public interface Pin {
        /** Deregisters, on whichever thread frees the slab. The pin's owner may have done so already. */
        void unpin();
    }

    final @Nullable MemoryPool pool;

    private final int id;
    private final MemorySegment segment;
    private final @Nullable Arena arena;
    private final Set<Pin> pins = new LinkedHashSet<>();
    private final boolean holdsBlocks;
    private boolean freed;

    Slab(@Nullable MemoryPool pool, int id, MemorySegment segment, @Nullable Arena arena, boolean holdsBlocks) {
        this.holdsBlocks = holdsBlocks;
        this.pool = pool;
        this.id = id;
        this.segment = segment;
        this.arena = arena;
    }

    /** A small number for indexing tables, which is reused only after every pin has ended. */
    public int id() {
        return id;
    }

    /** All of the memory. It is read-only only if the application's own was. */
    public MemorySegment segment() {
        return segment;
    }

    /** Whether the application allocated it, so that it may be a mapped file that cannot be pinned for writing. */
    public boolean isBorrowed() {
        return arena == null;
    }

    /** Whether it is cut into the pool's blocks, rather than being a region that its application may be watching. */
    public boolean holdsBlocks() {
        return holdsBlocks;
    }

    /** Those of its pool, which lent memory does not have. */
    public LeakDetector leaks() {
        return Objects.requireNonNull(pool).leaks();
    }

    /** Returns false, and keeps nothing, if the slab has been freed. */
    public synchronized boolean attach(Pin pin) {
        return !freed && pins.add(pin);
    }

    public synchronized void detach(Pin pin) {
        pins.remove(pin);
    }

    /** Ends the registrations. Returns the memory, unless it is the application's. */
    SpareMemory.@Nullable Allocation free() {
        List<Pin> last;
        synchronized (this) {
            freed = true;
            last = List.copyOf(pins);
            pins.clear();
        }
        last.forEach(Pin::unpin);
        return arena == null ? null : new SpareMemory.Allocation(segment, arena);
    }
}
