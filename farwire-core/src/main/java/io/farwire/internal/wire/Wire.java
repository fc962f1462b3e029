package io.farwire.internal.wire;

import io.farwire.internal.runtime.failure.ProtocolViolation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.function.IntPredicate;

/** Byte order and framing, the same on every transport: a 32-bit tag, a 32-bit length, the body, padding to 8 bytes. */
public final class Wire {
    public static final ValueLayout.OfShort SHORT = ValueLayout.JAVA_SHORT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    public static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    public static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    public static final int HEADER_BYTES = 8;

    /** The longest body on TCP and in shared memory: 64 KiB of payload, and space for what describes it. */
    public static final int MAX_BODY_BYTES = 64 * 1024 + 64;

    /** Frame types, a tag's low byte, from this one up are for a link's own use. No tag is zero. */
    public static final int FIRST_LINK_TYPE = 0xF0;

    private Wire() {}

    /** A frame's header as one {@link #LONG}. */
    public static long header(int tag, int length) {
        return (long) length << 32 | Integer.toUnsignedLong(tag);
    }

    public static int tag(long header) {
        return (int) header;
    }

    /** Unchecked: a peer can make it negative. */
    public static int length(long header) {
        return (int) (header >>> 32);
    }

    /** Whether a peer's header has a tag for the layer above, and a length of at most {@link #MAX_BODY_BYTES}. */
    public static boolean isLegal(long header) {
        return header >>> 32 <= MAX_BODY_BYTES && tag(header) != 0 && (header & 0xFF) < FIRST_LINK_TYPE;
    }

    /** Whether a range holds one whole frame, with a wanted tag, and nothing else. */
    public static boolean isOneFrame(MemorySegment memory, long offset, int length, IntPredicate wanted) {
        long header = length >= HEADER_BYTES ? memory.get(LONG, offset) : 0;
        return isLegal(header) && footprint(length(header)) == length && wanted.test(tag(header));
    }

    /** The space that a frame with {@code length} bytes of body takes. */
    public static int footprint(int length) {
        return (HEADER_BYTES + length + 7) & ~7;
    }

    /** For a header that is not {@linkplain #isLegal legal}. */
    public static ProtocolViolation illegalHeader(long header) {
        return new ProtocolViolation("a frame with the tag 0x%x and %d bytes, which no frame may have"
                .formatted(tag(header), header >>> 32));
    }
}
