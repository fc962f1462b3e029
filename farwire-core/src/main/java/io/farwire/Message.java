package io.farwire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;

/**
 * A received payload, read in place. A callback's message is a reused view, valid until the callback returns. A
 * {@linkplain #retain() retained} one is valid, on any thread, until it is closed. Reading either later throws
 * {@link IllegalStateException}. The accessors allocate nothing, need no alignment, and are little-endian.
 */
public interface Message extends AutoCloseable {
    /** The payload's size in bytes. */
    long length();

    /** Whether the peer waits for a reply. */
    boolean isRequest();

    /** What to pass to {@link Connection#reply}. Only a request has one. */
    long requestId();

    /** How long the sender of a request will still wait for the reply: zero once its timeout has passed. The clocks need not agree. */
    Duration timeLeft();

    /** Whether the sender of a request has stopped waiting: it cancelled it, its time is up, or the connection has ended. */
    boolean isCancelled();

    /** The {@linkplain Lane#name() name} of the lane that it came on. */
    String lane();

    /** The byte at {@code offset}. */
    byte getByte(long offset);

    /** The four bytes at {@code offset}. */
    int getInt(long offset);

    /** The eight bytes at {@code offset}. */
    long getLong(long offset);

    /** Copies {@code length} bytes out. */
    void copyTo(long offset, MemorySegment target, long targetOffset, long length);

    /** A read-only view of the payload. Kept too long it may show recycled bytes, but never freed memory. */
    MemorySegment segment();

    /** As {@link #segment()}, for a payload below 2 GiB. Like every new byte buffer it is big-endian. */
    default ByteBuffer asByteBuffer() {
        return segment().asByteBuffer();
    }

    /** A copy of the payload. */
    byte[] toByteArray();

    /**
     * Keeps the payload until the result is closed, in any order. A small one is copied, so holding it blocks no
     * other. One of 4 KiB or more starts on a 4 KiB boundary. Past {@code max-retained} bytes, delivery waits.
     * One that is never closed is reclaimed, once neither it nor its {@link #segment()} is reachable.
     */
    Message retain();

    /** Keeps a range as {@link #retain()} does, as a read-only buffer that can be sent on. */
    Buffer slice(long offset, long length);

    /** Releases a retained message. It does nothing the second time, or to a callback's view. */
    @Override
    void close();
}
