package io.farwire;

import java.lang.foreign.MemorySegment;

/**
 * Builds small messages where they will travel, which saves a stream of them the copy from a buffer of the application's.
 * {@linkplain Lane#newWriter() Make one}, and reuse it. One thread at a time may use it, and it allocates only to grow.
 *
 * <p>Each {@code put} appends to the message, in little-endian order, and throws {@link IndexOutOfBoundsException} past what was
 * claimed. A message that is never committed is never sent.
 *
 * <p>It writes in place on the loop's thread, behind an earlier message of the same poll. Otherwise {@link #commit()} copies. On the
 * loop's thread, commit before anything else is sent or claimed on the connection, and before the callback returns or the loop is
 * polled. A later call throws {@link IllegalStateException}.
 */
public interface MessageWriter {
    /** The most that can be claimed. Larger messages are built in a {@link Buffer}. */
    int MAX_BYTES = 64 * 1024;

    /** Starts a message of up to so many bytes. It answers as {@link Lane#trySend(MemorySegment)} would. */
    SendResult tryClaim(int bytes);

    /** Appends one byte. */
    MessageWriter putByte(byte value);

    /** Appends four bytes. */
    MessageWriter putInt(int value);

    /** Appends eight bytes. */
    MessageWriter putLong(long value);

    /** Appends a range of a segment. */
    MessageWriter put(MemorySegment source, long offset, long length);

    /** Sends what was put. It answers {@code ACCEPTED}, or {@code CLOSED} if the connection has begun to close since the claim. */
    SendResult commit();
}
