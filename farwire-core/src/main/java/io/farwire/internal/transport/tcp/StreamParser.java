package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Finds the frames in an untrusted stream of bytes, which has to start with a {@link Hello}. It knows no socket. */
public final class StreamParser {
    private static final long HELLO_HEADER = Wire.header(Hello.TAG, Hello.BODY_BYTES);

    /** Takes frames, whose bodies lie where they were found. */
    public interface Sink {
        void onFrame(int tag, MemorySegment memory, long offset, int length);
    }

    private final Sink sink;
    private boolean greeted;

    public StreamParser(Sink sink) {
        this.sink = sink;
    }

    /** For a stream whose hello another parser has read. */
    void skipGreeting() {
        greeted = true;
    }

    /**
     * Delivers the whole frames in a range, and returns how many bytes they took. The caller presents the rest again,
     * with more. Bad bytes are refused as soon as they show, after the frames before them.
     */
    public int parse(MemorySegment memory, long offset, int length) throws FarwireException {
        if (!greeted) {
            checkGreeting(memory, offset, length);
        }
        int used = 0;
        while (length - used >= Wire.HEADER_BYTES) {
            long header = memory.get(Wire.LONG, offset + used);
            if (!Wire.isLegal(header)) {
                throw Wire.illegalHeader(header).toFailure();
            }
            int footprint = Wire.footprint(Wire.length(header));
            if (footprint > length - used) {
                break;
            }
            greeted = true;
            sink.onFrame(Wire.tag(header), memory, offset + used + Wire.HEADER_BYTES, Wire.length(header));
            used += footprint;
        }
        return used;
    }

    private static void checkGreeting(MemorySegment memory, long offset, int length) throws FarwireException {
        for (int i = 0; i < Math.min(length, Wire.HEADER_BYTES); i++) {
            if (memory.get(ValueLayout.JAVA_BYTE, offset + i) != (byte) (HELLO_HEADER >>> (Byte.SIZE * i))) {
                throw Hello.notFarwire();
            }
        }
    }
}
