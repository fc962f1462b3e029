package io.farwire.internal.runtime.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** The data path's copy. */
public final class Segments {
    private Segments() {}

    /**
     * As {@link MemorySegment#copy(MemorySegment, long, MemorySegment, long, long)}, whose loops for short lengths are
     * forced inline, and so leave the compiler no budget for the code around them. This form is always one call.
     */
    public static void copy(
            MemorySegment source, long sourceOffset, MemorySegment target, long targetOffset, long bytes) {
        MemorySegment.copy(source, JAVA_BYTE, sourceOffset, target, JAVA_BYTE, targetOffset, bytes);
    }
}
