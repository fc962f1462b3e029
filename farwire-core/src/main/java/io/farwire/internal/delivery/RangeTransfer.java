package io.farwire.internal.delivery;

import io.farwire.internal.runtime.memory.GatherList;

/** A READ or WRITE, of any size, on a range that the peer has exposed. Its owner reuses it. */
public abstract class RangeTransfer {
    /** What it does. */
    public enum Kind {
        READ,
        WRITE,
        /** A WRITE that is in place before the peer sees any frame that is sent after it has started. */
        ORDERED_WRITE
    }

    /** How it ended. In every case no card uses its memory any more. */
    public enum Outcome {
        DONE,
        /** Some of a WRITE goes in frames. It will be in place before the peer sees any later frame. */
        SENT_IN_FRAMES,
        /** A READ has lost its last card, and has to be repeated in frames. */
        INTERRUPTED
    }

    final GatherList parts;
    Kind kind = Kind.READ;
    long range;
    long offset;
    Outcome outcome = Outcome.DONE;

    /** The bytes that have been cut into stripes. */
    long assigned;

    int stripes;

    /** The stripes that a later frame could still overtake. */
    int unordered;

    /** Whether no stripe will be added. */
    boolean sealed;

    protected RangeTransfer(GatherList parts) {
        this.parts = parts;
    }

    /** Prepares it for {@link RemoteMemory#start}. The parts must hold at least one byte by then. */
    public final void aim(Kind what, long rangeId, long offsetInRange) {
        kind = what;
        range = rangeId;
        offset = offsetInRange;
        outcome = Outcome.DONE;
        assigned = 0;
        stripes = 0;
        unordered = 0;
        sealed = false;
    }

    /** Whether any of its memory has been touched, or may be. */
    public final boolean hasBegun() {
        return assigned > 0;
    }

    final boolean isRead() {
        return kind == Kind.READ;
    }

    /** Called once it has been started or given up, but never from inside those calls. */
    protected abstract void completed(Outcome how);
}
