package io.farwire.nio.internal.backend;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.spi.BufferPool;
import io.farwire.spi.SocketStream;
import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The byte stream on a side connection, and the ways in which it ends. Only the holder of its loop may use what does not
 * say otherwise.
 *
 * <p>One empty message ends a direction, and a second says that the socket has been closed. An abort is a reset. A side
 * connection that closes in good order without the second is a downgrade: both directions go on over TCP.
 */
public final class SideStream {
    /** What has become of the side connection. */
    enum State {
        OPEN,
        /** The peer has closed its socket, having read everything. */
        PEER_CLOSED,
        /** Everything on it has arrived, and the TCP socket has the rest, be that only the end of the stream. */
        DOWNGRADED,
        RESET
    }

    // The link's status word, which tells a survivor about a dead peer. A positive one is the bytes read, plus one.
    private static final long STATUS_RESET = 0;
    private static final long STATUS_CLOSED = -1;
    private static final long STATUS_DOWNGRADED = -2;

    private static final int MARKERS_OF_A_CLOSE = 2;

    /** With twice the window, more than an honest peer can send before it hears of a downgrade. */
    private static final long DOWNGRADE_SLACK_BYTES = 8 << 20;

    final StreamConnection connection;

    private final LoopMember loop;

    private final SocketStream input;
    private final GatheringSource source = new GatheringSource();
    private final long mostUnread;
    private volatile State state = State.OPEN;
    private volatile boolean peerFinished;
    private @Nullable FarwireException cause;
    private int markersSent;
    private int markersReceived;
    private long written;
    private long received;
    private long read;
    private boolean statusIsFinal;
    private boolean downgrading;

    /** Whether written bytes may still wait for the link. */
    private boolean hasQueued;

    private boolean resetsWhenSent;

    public SideStream(BufferPool pool, LoopMember loop, StreamConnection connection, long receiveWindow) {
        this.connection = connection;
        this.loop = loop;

        mostUnread = 2L * receiveWindow + DOWNGRADE_SLACK_BYTES;
        input = pool.newStream(loop::noteChange);
        input.onStreamOpen(connection);
        connection.publishStatus(read + 1);
    }

    /** Any thread. */
    State state() {
        return state;
    }

    /** Whether the peer has ended its output in good order. Any thread. */
    boolean hasPeerFinished() {
        return peerFinished;
    }

    /** Any thread. */
    long available() {
        return input.available();
    }

    /** Why it was reset. */
    @Nullable
    FarwireException cause() {
        return cause;
    }

    /** Whether bytes have arrived that the program never read, counting those dropped after it shut its input. */
    boolean hasUnread() {
        return received > read;
    }

    long taken() {
        return input.taken();
    }

    /** Whether the side connection still takes this end's bytes. */
    boolean isWritable() {
        return state == State.OPEN && connection.acceptsWrites();
    }

    int read(ByteBuffer target) {
        int count = input.readAvailable(target);
        read += count;
        if (!statusIsFinal) {
            connection.publishStatus(read + 1);
        }
        return count;
    }

    /** Unless it may queue, it accepts only what is in the ring, or posted to the card, when it returns. */
    long write(ByteBuffer[] sources, int offset, int length, boolean mayQueue) {
        long total = source.begin(sources, offset, length);
        long done = 0;
        try {
            while (done < total) {
                int sent = connection.writeThrough(source, total - done);
                if (sent == 0 && loop.iterate()) {
                    sent = connection.writeThrough(source, total - done);
                }
                if (sent == 0 && mayQueue) {
                    sent = connection.writeBehind(source, total - done);
                    hasQueued |= sent > 0;
                }
                if (sent <= 0) {
                    break;
                }
                done += sent;
                written += sent;
            }
            return done;
        } finally {
            source.end();
        }
    }

    void shutdownInput() {
        input.shutdownInput();
    }

    void shutdownOutput() {
        sendMarkers(1);
    }

    private void sendMarkers(int total) {
        for (; markersSent < total; markersSent++) {
            if (connection.trySend(MemorySegment.NULL) == SendResult.FULL) {
                connection.sendEmpty();
            }
        }
    }

    /** Closes for a program that has read everything. The peer's program need not read for this to finish. */
    void close() {
        publishFinalStatus(STATUS_CLOSED);
        sendMarkers(MARKERS_OF_A_CLOSE);
        closeConnection();
    }

    /** For a close with input unread. What was queued leaves first, as a socket would have sent it by now. */
    void resetWhenSent() {
        resetsWhenSent = hasQueued;
        if (hasQueued) {
            connection.awaitSent();
        } else {
            abort();
        }
    }

    /** Nothing waits for the link any more. */
    void onWritable() {
        hasQueued = false;
        if (resetsWhenSent) {
            abort();
        }
    }

    void abort() {
        statusIsFinal = true;
        connection.publishStatus(STATUS_RESET);
        connection.abort();
    }

    /** Sends nothing more on the side connection. What the peer has sent on it will still arrive. */
    void downgrade() {
        if (!downgrading) {
            downgrading = true;
            publishFinalStatus(STATUS_DOWNGRADED);
            // A connection that is closed while it is paused drops what it has not delivered.
            connection.resume();
            closeConnection();
        }
    }

    private void publishFinalStatus(long status) {
        if (!statusIsFinal) {
            statusIsFinal = true;
            connection.publishStatus(status);
        }
    }

    /** From a callback, since a close from anywhere else would wait for the loop that this thread holds. */
    private void closeConnection() {
        loop.runInCallback(connection::close);
    }

    void onMessage(Message message) {
        if (message.length() == 0) {
            peerFinished = true;
            if (++markersReceived == MARKERS_OF_A_CLOSE) {
                state = State.PEER_CLOSED;
            }
            loop.noteChange();
        } else if (!peerFinished) {
            received += message.length();
            input.onMessage(connection, message);
            if (downgrading) {
                connection.resume();
                if (input.available() > mostUnread) {
                    abort();
                }
            }
        }
    }

    void onClosed(FarwireException why) {
        cause = why;
        if (state == State.OPEN) {
            State outcome = outcomeOf(why.code());
            if (outcome == State.PEER_CLOSED) {
                peerFinished = true;
            }
            state = outcome;
        }
    }

    private State outcomeOf(Code code) {
        if (code == Code.CLOSED) {
            return State.DOWNGRADED;
        }
        // Only shared memory has a status, and there all that a departed peer wrote has been delivered.
        long status = code == Code.PEER_LOST || code == Code.PEER_ABORTED ? connection.finalPeerStatus() : STATUS_RESET;
        if (status == STATUS_CLOSED) {
            return State.PEER_CLOSED;
        }
        boolean diedHavingReadAll = code == Code.PEER_LOST && status == written + 1;
        return status == STATUS_DOWNGRADED || diedHavingReadAll ? State.DOWNGRADED : State.RESET;
    }
}
