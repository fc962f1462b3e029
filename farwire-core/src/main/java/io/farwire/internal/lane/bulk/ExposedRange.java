package io.farwire.internal.lane.bulk;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.IdAllocator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A range of this end's memory that the peer may reach: a grant, or a large message that waits to be fetched. */
public abstract class ExposedRange implements RemoteWindow {
    private @Nullable Memory memory;
    private long offset;
    private long length;
    private int rights;
    private long address;
    private int key;
    private int linkHandle;

    /** The peer's name for it, while it is open. */
    long id = IdAllocator.NONE;

    /** The owner holds a reference to the memory until {@link #withdrawn()}, a refusal or the connection's end. */
    public final void cover(Memory covered, long from, long bytes, int allowed) {
        memory = covered;
        offset = from;
        length = bytes;
        rights = allowed;
    }

    /** It can now be described to the peer, after {@link ExposedRanges#publish}. */
    protected abstract void opened();

    @Override
    public final void exposed(long cardAddress, int cardKey, int handle) {
        address = cardAddress;
        key = cardKey;
        linkHandle = handle;
        opened();
    }

    public final long address() {
        return address;
    }

    public final int key() {
        return key;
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
        return rights & ~ATOMIC;
    }

    /** What the peer may do, through the card or in frames. */
    public final int grantedRights() {
        return rights;
    }

    @Override
    public final int handle() {
        return linkHandle;
    }

    /** Whether the peer may release it now. */
    protected boolean mayBeReleased() {
        return true;
    }
}
