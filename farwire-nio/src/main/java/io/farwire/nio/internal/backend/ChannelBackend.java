package io.farwire.nio.internal.backend;

import io.farwire.Transport;
import io.farwire.nio.internal.selector.PollTarget;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** Where a connected channel's bytes go. Nothing blocks. One thread may read while one writes, and any may close. */
public sealed interface ChannelBackend extends PollTarget permits TcpBackend, UpgradedBackend {
    /** The connection's TCP socket, which holds its addresses and options whether or not it carries the bytes. */
    SocketChannel tcp();

    Transport transport();

    /** Returns -1 at the end of the stream. */
    long read(ByteBuffer[] targets, int offset, int length) throws IOException;

    long write(ByteBuffer[] sources, int offset, int length) throws IOException;

    /** For a program that will not wait for the rest. */
    default long writeNonBlocking(ByteBuffer[] sources, int offset, int length) throws IOException {
        return write(sources, offset, length);
    }

    void sendUrgentData(int data) throws IOException;

    int available() throws IOException;

    void shutdownInput() throws IOException;

    void shutdownOutput() throws IOException;

    /** No poller may have the descriptor any more. */
    void close() throws IOException;

    static boolean anyRemaining(ByteBuffer[] buffers, int offset, int length) {
        for (int i = offset; i < offset + length; i++) {
            if (buffers[i].hasRemaining()) {
                return true;
            }
        }
        return false;
    }

    /** Closes so that the peer sees a reset, as when a listener closes on a connection that it never accepted. */
    default void reset() {
        try {
            tcp().setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException _) {
            // It is closed already.
        }
        try {
            close();
        } catch (IOException _) {
            // Nobody is left to tell.
        }
    }
}
