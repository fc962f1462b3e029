package io.farwire.internal.link;

import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Parts;

/**
 * One-sided operations on a link that has a card. Whatever is started here reaches the peer before any frame that is
 * committed afterwards, and leaves with the next {@link Link#flush()}.
 */
public interface DirectAccess {
    /** Whether the card can use some memory. */
    enum Pinning {
        READY,
        /** Another thread is registering it. {@link Link.Receiver#onRoom} follows. */
        PENDING,
        /** It cannot be locked now, so the CPU has to copy. */
        REFUSED
    }

    /**
     * Registers the memory's slab if it is not yet. It then stays ready while the caller holds a count. Lent memory is
     * ready, for reading, only with on-demand paging. It allocates nothing when the answer is known.
     */
    Pinning pin(Memory memory, boolean cardWrites);

    /** Whether this card can both start and serve atomic operations. */
    boolean hasAtomics();

    /** Whether a completed WRITE is in place at the peer. On iWARP it only means that its source is reusable. */
    boolean writesCompleteInPlace();

    /**
     * Stages as much of the transfer as there is room for. Its parts must be ready.
     *
     * @return true once all of it is staged; otherwise call again after {@link Link.Receiver#onRoom}
     */
    boolean start(Transfer transfer);

    /** Opens a range to this link's peer alone. The outcome may be reported before this returns. */
    void expose(Exposure exposure);

    /** Ends an exposure that succeeded, and that the peer has stopped using. It may be reported before this returns. */
    void withdraw(Exposure exposure);

    /** As {@link #pin(Memory, boolean)}, for every part: the answer is that of the first which is not ready. */
    default Pinning pin(Parts parts, boolean cardWrites) {
        for (int part = 0; part < parts.count(); part++) {
            Pinning pinning = parts.length(part) == 0 ? Pinning.READY : pin(parts.memory(part), cardWrites);
            if (pinning != Pinning.READY) {
                return pinning;
            }
        }
        return Pinning.READY;
    }
}
