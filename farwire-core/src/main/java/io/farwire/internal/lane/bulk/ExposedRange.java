package io.farwire.internal.lane.bulk;

import io.farwire.internal.delivery.Exposure;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.IdAllocator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of this end's memory that the peer may reach: a grant, an arena, or a large message that waits to be fetched. */
public abstract class ExposedRange extends Exposure {
    private @Nullable Memory memory;
    private long offset;
    private long length;
    private int rights;

    /** The peer's name for it, from when it starts to open. */
    long id = IdAllocator.NONE;

    /** Whether the peer has been told of it, and may still use it. */
    boolean isPublished;

    protected ExposedRange() {}

    /** The owner holds a reference to the memory until {@link #withdrawn()}, a refusal or the connection's end. */
    public final void cover(Memory covered, long from, long bytes, int allowed) {
        memory = covered;
        offset = from;
        length = bytes;
        rights = allowed;
    }

    @Override
    public final long id() {
        return id;
    }

    @Override
    public final Memory memory() {
        return Objects.requireNonNull(memory);
    }

    @Override
    public final long offset() {
        return offset;
    }

    @Override
    public final long length() {
        return length;
    }

    @Override
    public final int rights() {
        // A card's atomic operations are not atomic against the CPU or another card, so only the CPU performs them.
        return rights & ~RemoteWindow.ATOMIC;
    }

    /** What the peer may do, through a card or in frames. */
    public final int grantedRights() {
        return rights;
    }

    /** Whether the peer may release it now. */
    protected boolean mayBeReleased() {
        return true;
    }
}
