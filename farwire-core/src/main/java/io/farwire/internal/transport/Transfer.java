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
    public GatherList parts;

    public Kind kind = Kind.READ;
    public long remoteAddress;
    public int remoteKey;
    /** The expected value, or the amount to add. */
    public long operand;

    public long replacement;
    /** Where in the parts, and past the remote address, the next request starts. The link advances it. */
    public long staged;

    /** Where in the parts it stops, if that is before their end. */
    public long limit = Long.MAX_VALUE;

    protected Transfer(GatherList parts) {
        this.parts = parts;
    }

    public final long end() {
        return Math.min(limit, parts.totalBytes());
    }

    /** Called once, from the link's poll, as a {@link Link.Receiver}'s methods are. A failure breaks the link instead. */
    public abstract void completed(long atomicResult);
}
