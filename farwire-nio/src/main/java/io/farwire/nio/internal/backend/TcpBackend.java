package io.farwire.nio.internal.backend;

import io.farwire.Transport;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.spi.Adapters;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connection that stays on TCP. */
public final class TcpBackend implements ChannelBackend {
    /** Why it does. */
    public final String reason;

    private final SocketChannel tcp;
    private final int descriptor;
    /** A token that was asked for and given up on. If it comes after all, it is the first thing to. */
    private volatile @Nullable Token lateToken;

    public TcpBackend(SocketChannel tcp, String reason, @Nullable Token lateToken) {
        this.tcp = tcp;
        this.descriptor = KernelSocket.of(tcp).descriptor();
        this.reason = reason;
        this.lateToken = lateToken;
    }

    @Override
    public SocketChannel tcp() {
        return tcp;
    }

    @Override
    public Transport transport() {
        return Transport.TCP;
    }

    @Override
    public int descriptor() {
        return descriptor;
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        if (lateToken != null && !isPastToken()) {
            return 0;
        }
        return length == 1 ? tcp.read(targets[offset]) : tcp.read(targets, offset, length);
    }

    /** The lock keeps the descriptor open. */
    private synchronized boolean isPastToken() throws IOException {
        Token token = lateToken;
        if (token != null && tcp.isOpen() && token.takeFrom(descriptor, Adapters.systemCalls()) == null) {
            return false;
        }
        lateToken = null;
        return true;
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        return length == 1 ? tcp.write(sources[offset]) : tcp.write(sources, offset, length);
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        tcp.socket().sendUrgentData(data);
    }

    @Override
    public int available() throws IOException {
        return isPastToken() ? tcp.socket().getInputStream().available() : 0;
    }

    @Override
    public void shutdownInput() throws IOException {
        tcp.shutdownInput();
    }

    @Override
    public void shutdownOutput() throws IOException {
        tcp.shutdownOutput();
    }

    @Override
    public synchronized void close() throws IOException {
        try (tcp) {
            // Closing over unread bytes would reset the connection.
            var _ = isPastToken();
        }
    }
}
