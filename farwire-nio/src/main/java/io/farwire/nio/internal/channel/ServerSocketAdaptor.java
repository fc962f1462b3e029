package io.farwire.nio.internal.channel;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A channel as a {@link ServerSocket}. The view of its TCP socket keeps the options, the timeout and the address. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // It has no state of its own.
final class ServerSocketAdaptor extends ServerSocket {
    private final FarwireServerSocketChannel channel;
    private final ServerSocket tcp;

    private ServerSocketAdaptor(FarwireServerSocketChannel channel) throws IOException {
        this.channel = channel;
        this.tcp = channel.tcp.socket();
    }

    static ServerSocket of(FarwireServerSocketChannel channel) {
        try {
            return new ServerSocketAdaptor(channel);
        } catch (IOException impossible) {
            throw new AssertionError("An unbound server socket opens nothing.", impossible);
        }
    }

    @Override
    public void bind(@Nullable SocketAddress local) throws IOException {
        bind(local, 0);
    }

    @Override
    public void bind(@Nullable SocketAddress local, int backlog) throws IOException {
        Adaptors.asSocket(() -> channel.bind(local, backlog));
    }

    @Override
    public Socket accept() throws IOException {
        int timeoutMillis = channel.isOpen() ? getSoTimeout() : 0;
        if (timeoutMillis > 0) {
            Adaptors.checkBlocking(channel);
        }
        try {
            SocketChannel accepted = channel.accept(timeoutMillis);
            if (accepted == null) {
                throw new IllegalBlockingModeException();
            }
            return accepted.socket();
        } catch (NotYetBoundException wrong) {
            throw new SocketException("Socket is not bound yet", wrong);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public ServerSocketChannel getChannel() {
        return channel;
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public <T> ServerSocket setOption(SocketOption<T> name, T value) throws IOException {
        tcp.setOption(name, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> name) throws IOException {
        return tcp.getOption(name);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return tcp.supportedOptions();
    }

    @Override
    public boolean isBound() {
        return tcp.isBound();
    }

    @Override
    public int getLocalPort() {
        return tcp.getLocalPort();
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return tcp.getLocalSocketAddress();
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        tcp.setSoTimeout(millis);
    }

    @Override
    public int getSoTimeout() throws IOException {
        return tcp.getSoTimeout();
    }

    @Override
    public void setReuseAddress(boolean on) throws SocketException {
        tcp.setReuseAddress(on);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return tcp.getReuseAddress();
    }

    @Override
    public void setReceiveBufferSize(int bytes) throws SocketException {
        tcp.setReceiveBufferSize(bytes);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return tcp.getReceiveBufferSize();
    }

    @Override
    public String toString() {
        return tcp.toString();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return tcp.getInetAddress();
    }
}
