package io.farwire.internal.transport;

import io.farwire.internal.runtime.memory.GatherList;

/** One one-sided operation, of any size. Its owner fills it in and reuses it; the link splits and pipelines it. */
public abstract class Transfer {
    /** What a transfer does. */
    public enum Kind {
        READ,
        /** See {@link RemoteAccess#writesCompleteInPlace()}. */
        WRITE,
        COMPARE_AND_SWAP,
        FETCH_AND_ADD
    }

    /** The local memory, of at least one byte. An atomic operation has none. */
    public final GatherList parts;

    public Kind kind = Kind.READ;
    public long remoteAddress;
    public int remoteKey;
    /** The expected value, or the amount to add. */
    public long operand;

    public long replacement;
    /** The bytes staged so far. The owner zeroes it; the link advances it. */
    public long staged;

    /** Set by the owner to give up the rest: the link stages one more request, whose end is the transfer's. */
    public boolean truncated;

    protected Transfer(GatherList parts) {
        this.parts = parts;
    }

    /** Called once, from the link's poll, as a {@link Link.Receiver}'s methods are. A failure breaks the link instead. */
    public abstract void completed(long atomicResult);
}
