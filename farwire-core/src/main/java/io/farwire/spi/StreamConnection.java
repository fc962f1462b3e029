package io.farwire.spi;

import io.farwire.Connection;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** What a connection offers to a byte stream, beyond the API. What does not say otherwise is for the loop's owner. */
public interface StreamConnection extends Connection {
    /** The bytes of a write, which may lie in several buffers. An adapter implements it. */
    interface Bytes {
        /** Copies the next {@code length} bytes, and moves past them. */
        void copyTo(MemorySegment target, long offset, int length);
    }

    /** Any thread. */
    IoLoop loop();

    /**
     * Sends one message of at most {@code available} bytes, which must be positive, and never queues it. It is in the
     * shared ring, or posted to the card, when the call returns, and so survives this process.
     *
     * @return its length; or zero, after which {@code onWritable} follows; or -1 once nothing more is accepted
     */
    int writeThrough(Bytes source, long available);

    /**
     * Queues one message that {@link #writeThrough} has refused, up to {@code send-queue}, and only if the peer's window has space for
     * it. So it waits for the link, and never for the peer's application. Returns its length, or zero.
     */
    int writeBehind(Bytes source, long available);

    /** After the last write: {@code onWritable} follows once nothing waits for the link, even if the peer's window is full. */
    void awaitSent();

    /** False once either end has begun to close the connection, or it has failed. Any thread. */
    boolean acceptsWrites();

    /** Leaves a word that the peer can read even after this process has died, if the transport has a place for one. */
    void publishStatus(long status);

    /** Once the connection has ended, what the peer last passed to {@link #publishStatus}. Zero if that is unknown. */
    long finalPeerStatus();

    /** Tells the peer that this end is about to close, so that it takes the rest without waiting for its reader. */
    void announceClose();

    /** As {@link #close()}, but the peer learns of it only once it has taken everything. Any thread. */
    void closeWhenDrained();

    /** Queues an empty message behind what was accepted, however full the queue is. Any thread. */
    void sendEmpty();

    /** Ends the connection because this end has failed, which a close then reports. */
    void crash(Throwable thrown);

    /** The largest message that never has to wait for the peer's memory budget. Any thread. */
    int peerWindow();

    /** Takes the addresses of the socket whose bytes it carries, since an operator knows it by those. Any thread. */
    void standFor(InetSocketAddress local, InetSocketAddress remote);
}
