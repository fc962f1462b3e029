package io.farwire.internal.transport;

import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;

/**
 * One-sided operations on a link that has a card. Whatever is started here reaches the peer before any frame that is
 * committed afterwards, and leaves with the next {@link Link#flush()}.
 */
public interface RemoteAccess {
    /** Whether the card can use some memory. */
    enum Registration {
        READY,
        /** Another thread is registering it. {@link Link.Receiver#onSpace} follows. */
        PENDING,
        /** It cannot be locked now, so the CPU has to copy. */
        REFUSED
    }

    /**
     * Registers the memory's slab if it is not yet. It then stays ready while the caller holds a reference. Lent memory is
     * ready, for reading, only with on-demand paging. It allocates nothing when the answer is known.
     */
    Registration register(Memory memory, boolean cardWrites);

    /** Whether this card can both start and serve atomic operations. */
    boolean hasAtomics();

    /** Whether a completed WRITE is in place at the peer. On iWARP it only means that its source is reusable. */
    boolean writesCompleteInPlace();

    /**
     * Stages as much of the transfer as there is space for. Its parts must be ready.
     *
     * @return true once all of it is staged; otherwise call again after {@link Link.Receiver#onSpace}
     */
    boolean start(Transfer transfer);

    /** Whether it opens ranges through memory windows, and so none above {@link RemoteWindow#LARGEST_WINDOW_BYTES}. */
    boolean hasWindows();

    /** Whether a window could open so many bytes of this memory, and nothing else. */
    boolean canBind(Memory memory, long length);

    /** Opens a range to this link's peer alone. The outcome may be reported before this returns. */
    void expose(RemoteWindow exposure);

    /** Ends an exposure that succeeded, and that the peer has stopped using. It may be reported before this returns. */
    void withdraw(RemoteWindow exposure);

    /** As {@link #register(Memory, boolean)}, for every part: the answer is that of the first which is not ready. */
    default Registration register(GatherList parts, boolean cardWrites) {
        for (int part = 0; part < parts.count(); part++) {
            Registration pinning =
                    parts.length(part) == 0 ? Registration.READY : register(parts.memory(part), cardWrites);
            if (pinning != Registration.READY) {
                return pinning;
            }
        }
        return Registration.READY;
    }
}
