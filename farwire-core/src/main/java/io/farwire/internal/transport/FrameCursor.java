package io.farwire.internal.transport;

import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/**
 * Where a link's next frame goes. Most frames of a stream just follow the one before, so the layer above may add them
 * here, up to a limit that the link sets, and the link hears of them at its next claim or flush, which that layer
 * owes it.
 */
public final class FrameCursor {
    /** A frame with at most this footprint is a sign of a stream of small ones, for which zeroing a page pays. */
    public static final int SMALL_FRAME_BYTES = 512;

    private static final MemorySegment ZEROES =
            MemorySegment.ofArray(new byte[4096]).asReadOnly();

    /** For a link that has to see every frame. */
    public static final FrameCursor NONE = new FrameCursor(MemorySegment.NULL);

    /** The link changes it only while no frame fits. */
    public MemorySegment memory;

    /** The offset of the next frame's header. */
    public long position;
    /** A frame may end here at the latest. */
    public long limit;

    private long openedAt;

    public FrameCursor(MemorySegment memory) {
        this.memory = memory;
    }

    /** Whether a frame with this length of body may be added. */
    public boolean fits(int length) {
        return position + Wire.footprint(length) <= limit;
    }

    /** The offset of the next frame's body. */
    public long body() {
        return position + Wire.HEADER_BYTES;
    }

    /** Writes the header of a frame that fits. There is no frame until {@link #advance}. */
    public void begin(int tag, int length) {
        memory.set(Wire.LONG, position, Wire.header(tag, length));
    }

    public void advance(int length) {
        position += Wire.footprint(length);
    }

    /**
     * Offers up to a page of a buffer that other connections have used. It is zeroed, since no frame writes its padding.
     * The link calls {@link #close()} before it next uses the buffer.
     */
    public void openZeroed(MemorySegment buffer, long from, long space) {
        long bytes = Math.min(space, ZEROES.byteSize());
        Segments.copy(ZEROES, 0, buffer, from, bytes);
        memory = buffer;
        openedAt = from;
        position = from;
        limit = from + bytes;
    }

    /** Takes no more frames, and returns the bytes of those that were added since {@link #openZeroed}. */
    public int close() {
        int bytes = added();
        openedAt = position;
        limit = 0;
        return bytes;
    }

    /** What {@link #close()} would return. */
    public int added() {
        return (int) (position - openedAt);
    }
}
