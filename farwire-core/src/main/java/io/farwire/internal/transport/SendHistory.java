package io.farwire.internal.transport;

import io.farwire.internal.wire.Wire;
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

    /** Shows the frames that this end has written in a range. It checks nothing. */
    static void forEachFrame(MemorySegment memory, long start, long end, Visitor visitor) {
        for (long offset = start; offset < end; ) {
            long header = memory.get(Wire.LONG, offset);
            visitor.visit(Wire.tag(header), memory, offset + Wire.HEADER_BYTES, Wire.length(header));
            offset += Wire.footprint(Wire.length(header));
        }
    }
}
