package io.farwire.internal.transport;

import java.lang.foreign.MemorySegment;

/** The frames that a link keeps until the peer's software has taken them. Sizes count each frame's footprint. */
public interface SendHistory {
    /** Takes frames, whose bodies are valid until it returns. */
    interface Visitor {
        void visit(int tag, MemorySegment memory, long offset, int length);
    }

    /** Of every frame that has been committed. */
    long sentBytes();

    /** Of those that are no longer kept. Another thread may see it a little late. */
    long acknowledgedBytes();

    /** Shows the frames that are kept, oldest first. It works on a broken link, but not on a closed one. */
    void forEachUnacknowledged(Visitor visitor);
}
