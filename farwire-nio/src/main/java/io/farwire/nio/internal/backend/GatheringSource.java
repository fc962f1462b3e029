package io.farwire.nio.internal.backend;

import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;

/** The buffers of one write, as one run of bytes, so that many small ones share a frame. It is reused for each write. */
final class GatheringSource implements StreamConnection.Bytes {
    private static final ByteBuffer[] NONE = {};

    private ByteBuffer[] buffers = NONE;
    private int first;
    private int current;
    private int takenFromCurrent;

    /** Returns how many bytes the buffers hold. */
    long begin(ByteBuffer[] sources, int offset, int length) {
        long total = 0;
        for (int i = offset; i < offset + length; i++) {
            total += sources[i].remaining();
        }
        buffers = sources;
        first = offset;
        current = offset;
        takenFromCurrent = 0;
        return total;
    }

    @Override
    public void copyTo(MemorySegment target, long offset, int length) {
        for (int done = 0; done < length; ) {
            ByteBuffer buffer = buffers[current];
            int part = Math.min(length - done, buffer.remaining() - takenFromCurrent);
            MemorySegment.copy(
                    MemorySegment.ofBuffer(buffer),
                    ValueLayout.JAVA_BYTE,
                    takenFromCurrent,
                    target,
                    ValueLayout.JAVA_BYTE,
                    offset + done,
                    part);
            done += part;
            takenFromCurrent += part;
            if (takenFromCurrent == buffer.remaining()) {
                current++;
                takenFromCurrent = 0;
            }
        }
    }

    /** Moves the positions past what was copied. Not before now, because an array may hold one buffer twice. */
    void end() {
        if (takenFromCurrent > 0) {
            buffers[current].position(buffers[current].position() + takenFromCurrent);
        }
        for (int i = first; i < current; i++) {
            buffers[i].position(buffers[i].limit());
        }
        buffers = NONE;
    }
}
