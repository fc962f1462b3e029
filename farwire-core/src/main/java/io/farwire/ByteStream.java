package io.farwire;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.time.Duration;

/**
 * Bytes both ways over a connection, like a blocking socket. A slow reader holds the writer back.
 *
 * <p>Any thread but a loop's may use it: readers take turns, and so do writers. An interrupt ends a wait with
 * {@link java.io.InterruptedIOException}, and leaves the stream open.
 */
public interface ByteStream extends ByteChannel {
    /** Serves one peer, on a virtual thread of its own. */
    @FunctionalInterface
    interface Server {
        /** The stream is closed when this returns. If it throws, the stream is aborted, so the peer sees a failure. */
        void serve(ByteStream stream) throws IOException;
    }

    /** Connects and waits. The caller owns the stream. */
    static ByteStream connect(Node node, String address) throws FarwireException, InterruptedException {
        return node.connectStream(address);
    }

    /** As {@link #connect(Node, String)}. */
    static ByteStream connect(Node node, Address address) throws FarwireException, InterruptedException {
        return connect(node, address.toString());
    }

    /** As {@link #listen(Node, String, Server)}. */
    static Listener listen(Node node, Address address, Server server) throws FarwireException {
        return listen(node, address.toString(), server);
    }

    /** Listens, and runs {@code server} for each peer. The caller owns the listener. */
    static Listener listen(Node node, String address, Server server) throws FarwireException {
        return node.listenForStreams(address, server);
    }

    /**
     * Waits for at least one byte, and returns how many it read, or -1 once the peer has ended its output.
     *
     * @throws FarwireException what ended the connection early, once the bytes that did arrive have been read
     */
    @Override
    int read(ByteBuffer target) throws IOException;

    /** Copies all the remaining bytes, waiting for space. If it throws, the position shows what was accepted. */
    @Override
    int write(ByteBuffer source) throws IOException;

    /** Ends this direction only: the peer reads what was written, and then the end. */
    void shutdownOutput() throws IOException;

    /** Makes each later read or write fail with {@code TIMED_OUT} after waiting this long. The stream stays open. */
    void timeout(Duration timeout);

    /** A view for reading. Closing it closes the stream. */
    InputStream input();

    /** A view for writing, which needs no flush. Closing it closes the stream. */
    OutputStream output();

    /** For the transport, addresses, counters and {@code abort}. Do not send on it, or pause it. */
    Connection connection();

    /**
     * Drops unread input, and waits as {@link Connection#close()} does until the peer has what was written.
     *
     * @throws java.io.UncheckedIOException if it did not confirm all of that. The two views throw the cause instead
     */
    @Override
    void close();
}
