package io.farwire;

import java.lang.foreign.MemorySegment;

/**
 * Memory that a card can use directly: taken from the pool by {@link Node#buffer}, or a slice of a buffer, a message
 * or a region. The memory is recycled when the last buffer on it has been sent or closed. One thread at a time may
 * use a buffer; once sent or closed, it throws {@link IllegalStateException}. One that is neither is reclaimed, once
 * both it and its {@link #segment()} are unreachable.
 */
public interface Buffer extends AutoCloseable {
    /** The number of bytes that a send or a transfer covers. */
    long length();

    /** Sets the length, up to the size that this buffer began with, and returns this. */
    Buffer length(long length);

    /** The bytes, up to {@link #length()}. Kept too long it may show recycled bytes, but never freed memory. */
    MemorySegment segment();

    /** A read-only buffer on a range of the same memory, with a life of its own: send one to each replica. */
    Buffer slice(long offset, long length);

    /** Gives the buffer up. It does nothing after a send or a close, so it suits try-with-resources. */
    @Override
    void close();
}
