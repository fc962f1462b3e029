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

    public static long totalBytes(MemorySegment[] parts) {
        long total = 0;
        for (MemorySegment part : parts) {
            total += part.byteSize();
        }
        return total;
    }

    /** Copies the parts, in turn, to {@code target} from {@code offset} on. */
    public static void gather(MemorySegment[] parts, MemorySegment target, long offset) {
        long position = offset;
        for (MemorySegment part : parts) {
            copy(part, 0, target, position, part.byteSize());
            position += part.byteSize();
        }
    }
}
