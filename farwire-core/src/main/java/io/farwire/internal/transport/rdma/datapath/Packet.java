package io.farwire.internal.transport.rdma.datapath;

/**
 * The header of a SEND, as one little-endian word: 16 bits of returned credits, 8 of returned reserve, 7 for the kind, a flag,
 * and a sequence number of 32.
 */
public final class Packet {
    public static final int HEADER_BYTES = 8;

    /** Frames follow. It costs a credit. */
    public static final int FRAMES = 1;
    /** It only returns credit, and costs one of the reserve. */
    public static final int CREDIT = 2;
    /** The sender has closed, and sends no more. It costs a credit. */
    public static final int FAREWELL = 3;

    /** Added to {@link #FRAMES} by a sender that needs the space which these frames take in its ring. */
    static final int ACKNOWLEDGE_NOW = 0x80;

    /** Receive buffers besides the credits. One would do; with two, a stream never waits for the first to return. */
    static final int RESERVE = 2;

    private Packet() {}

    /** The part of a header that returns buffers. */
    public static int returns(int credits, int reserve) {
        return credits | reserve << 16;
    }

    public static long header(int kind, int returns, int sequence) {
        return (long) sequence << 32 | (long) kind << 24 | returns;
    }

    static int credits(long header) {
        return (int) header & 0xFFFF;
    }

    static int reserve(long header) {
        return (int) header >>> 16 & 0xFF;
    }

    public static int kind(long header) {
        return (int) header >>> 24 & ~ACKNOWLEDGE_NOW;
    }

    static boolean wantsAcknowledgement(long header) {
        return ((int) header >>> 24 & ACKNOWLEDGE_NOW) != 0;
    }

    static int sequence(long header) {
        return (int) (header >>> 32);
    }
}
