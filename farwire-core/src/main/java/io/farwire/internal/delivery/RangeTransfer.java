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

    GatherList parts;
    Kind kind = Kind.READ;
    long range;
    /** Where in the range the parts would begin. */
    long offset;

    Outcome outcome = Outcome.DONE;

    /** The run of the parts that it moves. */
    long first;

    long limit;

    /** Where in the parts the next stripe begins. */
    long assigned;

    int stripes;

    /** The stripes that a later frame could still overtake. */
    int unordered;

    /** Whether no stripe will be added. */
    boolean sealed;

    protected RangeTransfer(GatherList parts) {
        this.parts = parts;
    }

    /** Prepares it for {@link RemoteMemory#start}. The parts must hold at least one byte. */
    public final void aim(Kind what, long rangeId, long offsetInRange) {
        aim(what, rangeId, offsetInRange, parts, 0, parts.totalBytes());
    }

    /** As {@link #aim(Kind, long, long)}, for some of the bytes of these parts. */
    public final void aim(Kind what, long rangeId, long offsetInRange, GatherList source, long from, long length) {
        kind = what;
        range = rangeId;
        parts = source;
        first = from;
        limit = from + length;
        offset = offsetInRange - from;
        outcome = Outcome.DONE;
        assigned = from;
        stripes = 0;
        unordered = 0;
        sealed = false;
    }

    /** Whether any of its memory has been touched, or may be. */
    public final boolean hasBegun() {
        return assigned > first;
    }

    final boolean isRead() {
        return kind == Kind.READ;
    }

    /** Called once it has been started or given up, but never from inside those calls. */
    protected abstract void completed(Outcome how);
}
