package io.farwire.internal.transport.rdma.datapath;

/**
 * The header of a SEND, as one little-endian word: 16 bits of returned credits, 8 of returned reserve, 4 for the kind, 4 flags, and a
 * sequence number of 32.
 */
public final class Packet {
    public static final int HEADER_BYTES = 8;

    /** Frames follow, or the last piece of some. It costs a credit. */
    public static final int FRAMES = 1;

    /** It only returns credit, and costs one of the reserve. */
    public static final int CREDIT = 2;

    /** The sender has closed, and sends no more. It costs a credit. */
    public static final int FAREWELL = 3;

    /** Part of a packet of frames follows. It costs a credit. */
    public static final int PIECE = 4;

    /** It uses up a buffer of the loan. It costs a credit, which comes back only if it was the last. */
    public static final int GIVE_BACK = 5;

    /** The sender needs the space which these frames take in its ring. */
    public static final int ACKNOWLEDGE_NOW = 0x80;

    /** The sender is busy, and has no loan. */
    public static final int WANTS_LOAN = 0x40;

    /** The sender has posted all its credits, and its later buffers have their full size. */
    public static final int LENDS = 0x20;

    /** The sender is short of memory, so a quiet peer should not keep its loan. */
    public static final int SHORT_OF_MEMORY = 0x10;

    /** Receive buffers besides the credits. One would do; with two, a stream never waits for the first to return. */
    static final int RESERVE = 2;

    /** What a link without a loan has posted: one credit, and the reserve. */
    static final int FLOOR_BUFFERS = 1 + RESERVE;

    /** Those, one more to send from, and the words of 64 send slots fill a page. */
    public static final int FLOOR_BYTES = 896;

    private static final int KIND_SHIFT = 24;
    private static final int KIND_MASK = 0x0F;

    private Packet() {}

    /** The part of a header that returns buffers. */
    public static int returns(int credits, int reserve) {
        return credits | reserve << 16;
    }

    /** The kind may have flags added. */
    public static long header(int kind, int returns, int sequence) {
        return (long) sequence << 32 | (long) kind << KIND_SHIFT | returns;
    }

    static int credits(long header) {
        return (int) header & 0xFFFF;
    }

    static int reserve(long header) {
        return (int) header >>> 16 & 0xFF;
    }

    public static int kind(long header) {
        return (int) header >>> KIND_SHIFT & KIND_MASK;
    }

    static boolean has(long header, int flag) {
        return ((int) header >>> KIND_SHIFT & flag) != 0;
    }

    static int sequence(long header) {
        return (int) (header >>> 32);
    }
}
