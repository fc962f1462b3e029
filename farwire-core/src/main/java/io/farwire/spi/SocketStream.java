package io.farwire.spi;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over a connection, with the manners of a socket that never blocks. It is the connection's handler. The
 * bytes travel as messages whose boundaries mean nothing, and an empty message ends one direction.
 *
 * <p>One thread at a time may read, and one may write. Either may be the loop's, and then nothing is handed over.
 * Ending a direction counts as using it, and closing as using both. Any thread may ask about its state.
 */
public interface SocketStream extends BufferingHandler {
    /** From this size on, sharing memory is cheaper than copying it. */
    int LARGE_BYTES = 16 * 1024;

    /** Whether it has a connection, or had one. Until then it can only be closed. */
    boolean hasOpened();

    /** The connection of a stream that has opened. */
    Connection connection();

    /** Why the connection ended or never opened, or null. */
    @Nullable
    FarwireException cause();

    /** How many bytes can be read now. */
    long available();

    /** Whether every byte that will ever come has been read. */
    boolean isExhausted();

    /** For an {@linkplain #isExhausted() exhausted} stream: throws if bytes may be missing from its end. */
    void checkEndedWell() throws FarwireException;

    /** Copies what has arrived, and returns how much, which may be nothing. */
    int readAvailable(ByteBuffer target);

    /** Reads without copying if the next bytes came as one large message, or returns null. The caller must close it. */
    @Nullable
    Buffer readInPlace();

    /** Copies as much as there is space for, and returns how much. If that is not all, a change will follow. */
    int write(ByteBuffer source) throws FarwireException;

    /** As {@link #write}, but the card reads a buffer of the pool where it lies. What is accepted must never change. */
    int writeInPlace(Buffer source, long offset, int length) throws FarwireException;

    /** On the loop's thread, starts what was written on its way now. Other threads' writes need no such call. */
    void flush();

    /** Ends the output. The peer reads what was written, then the end. */
    void shutdownOutput();

    /** Drops what has arrived and whatever comes later. */
    void shutdownInput();

    /** Ends both directions, without waiting. The connection lives on until the peer has what was written. */
    void close();

    /** Closes, and drops what has not been sent. The peer's read fails. */
    void abort();

    /** Records the end. Whoever makes the connection calls this, on the loop, if there will be none. */
    void end(FarwireException why);
}
