package io.farwire.internal.transport.shm;

import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * The layout of one direction: the control words, the frames, and a margin into which a lap's last frame may run, so
 * that no frame is split. A position counts bytes from the start and never wraps. A zero header means "nothing yet".
 */
public final class Ring {
    public static final int MIN_BYTES = 128 * 1024;

    static final int CACHE_LINE = 64;

    // Each control word has two cache lines to itself, since processors fetch lines in pairs.
    /** The position up to which the reader has finished. */
    static final long CONSUMED = 0;
    /** A word that the reader publishes for the layer above. The writer looks only when the link ends. */
    static final long READER_STATUS = 64;
    /** Not zero while the reader wants to be woken for a frame. */
    static final long READER_ASLEEP = 128;
    /** Not zero while the writer wants to be woken for space. */
    static final long WRITER_ASLEEP = 256;

    /** Not zero once the writer has ended the link, and so may reuse the buffers that it has offered. */
    static final long WRITER_ENDED = 320;

    static final long FRAMES = 384;

    /** A header with no body, which ends its lap early. */
    static final long REWIND = Wire.header(Wire.FIRST_LINK_TYPE, 0);

    private static final int ALIGNMENT = 4096;
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    private Ring() {}

    /** The memory that a ring takes whose laps have {@code capacity} bytes, a power of two. */
    public static long footprint(int capacity) {
        return Math.ceilDiv(FRAMES + capacity + Wire.footprint(Wire.MAX_BODY_BYTES), ALIGNMENT) * ALIGNMENT;
    }

    /** The position after a frame, which is the next lap's start if the frame reaches the end of this one. */
    static long after(long position, int footprint, int mask) {
        return Math.min(position + footprint, nextLap(position, mask));
    }

    static long nextLap(long position, int mask) {
        return (position | mask) + 1;
    }

    static long acquire(MemorySegment ring, long offset) {
        return (long) WORD.getAcquire(ring, offset);
    }

    static void release(MemorySegment ring, long offset, long value) {
        WORD.setRelease(ring, offset, value);
    }

    /** Raises a flag. The caller then looks once more: either it sees the other end's work, or that end the flag. */
    static void raise(MemorySegment ring, long flag) {
        release(ring, flag, 1);
        VarHandle.fullFence();
    }

    /** The other half of {@link #raise}, after publishing work. Returns whether the other end has to be woken. */
    static boolean takeDown(MemorySegment ring, long flag) {
        VarHandle.fullFence();
        if (acquire(ring, flag) == 0) {
            return false;
        }
        release(ring, flag, 0);
        return true;
    }
}
