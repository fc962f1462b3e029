package io.farwire.nio.internal.channel;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A channel as a {@link Socket}. The view of its TCP socket keeps the options, the timeout and the local address. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // It has no state of its own.
final class SocketAdaptor extends Socket {
    private final FarwireSocketChannel channel;
    private final Socket tcp;

    SocketAdaptor(FarwireSocketChannel channel) {
        super(Proxy.NO_PROXY);
        this.channel = channel;
        this.tcp = channel.tcp.socket();
    }

    @Override
    public void connect(SocketAddress remote) throws IOException {
        connect(remote, 0);
    }

    @Override
    public void connect(@Nullable SocketAddress remote, int timeoutMillis) throws IOException {
        if (remote == null || timeoutMillis < 0) {
            throw new IllegalArgumentException("A connect takes an address, and a timeout that is not negative.");
        }
        if (remote instanceof InetSocketAddress inet && inet.isUnresolved()) {
            Adaptors.checkOpen(channel);
            if (isConnected()) {
                throw new SocketException("Already connected");
            }
            close();
            throw new UnknownHostException(inet.getHostString());
        }
        Adaptors.checkBlocking(channel);
        Adaptors.asSocket(() -> channel.connect(remote, timeoutMillis));
    }

    @Override
    public void bind(@Nullable SocketAddress local) throws IOException {
        Adaptors.asSocket(() -> channel.bind(local));
    }

    @Override
    public InputStream getInputStream() throws IOException {
        checkUsable(isInputShutdown(), "input");
        return new SocketStreams.Input(channel);
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        checkUsable(isOutputShutdown(), "output");
        return new SocketStreams.Output(channel);
    }

    private void checkUsable(boolean shut, String direction) throws SocketException {
        Adaptors.checkOpen(channel);
        if (!isConnected() || shut) {
            throw new SocketException(shut ? "Socket " + direction + " is shutdown" : "Socket is not connected");
        }
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        channel.sendUrgentData(data);
    }

    @Override
    public void shutdownInput() throws IOException {
        Adaptors.asSocket(channel::shutdownInput);
    }

    @Override
    public void shutdownOutput() throws IOException {
        Adaptors.asSocket(channel::shutdownOutput);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public SocketChannel getChannel() {
        return channel;
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return channel.remote();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress remote = channel.remote();
        return remote == null ? null : remote.getAddress();
    }

    @Override
    public int getPort() {
        InetSocketAddress remote = channel.remote();
        return remote == null ? 0 : remote.getPort();
    }

    @Override
    public boolean isConnected() {
        return channel.isConnected();
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public boolean isInputShutdown() {
        return channel.isInputShut();
    }

    @Override
    public boolean isOutputShutdown() {
        return channel.isOutputShut();
    }

    @Override
    public <T> Socket setOption(SocketOption<T> name, T value) throws IOException {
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
    public int getSoTimeout() throws SocketException {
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
    public InetAddress getLocalAddress() {
        return tcp.getLocalAddress();
    }

    @Override
    public void setSendBufferSize(int bytes) throws SocketException {
        tcp.setSendBufferSize(bytes);
    }

    @Override
    public int getSendBufferSize() throws SocketException {
        return tcp.getSendBufferSize();
    }

    @Override
    public void setTcpNoDelay(boolean on) throws SocketException {
        tcp.setTcpNoDelay(on);
    }

    @Override
    public boolean getTcpNoDelay() throws SocketException {
        return tcp.getTcpNoDelay();
    }

    @Override
    public void setKeepAlive(boolean on) throws SocketException {
        tcp.setKeepAlive(on);
    }

    @Override
    public boolean getKeepAlive() throws SocketException {
        return tcp.getKeepAlive();
    }

    @Override
    public void setOOBInline(boolean on) throws SocketException {
        tcp.setOOBInline(on);
    }

    @Override
    public boolean getOOBInline() throws SocketException {
        return tcp.getOOBInline();
    }

    @Override
    public void setTrafficClass(int trafficClass) throws SocketException {
        tcp.setTrafficClass(trafficClass);
    }

    @Override
    public int getTrafficClass() throws SocketException {
        return tcp.getTrafficClass();
    }

    @Override
    public void setSoLinger(boolean on, int seconds) throws SocketException {
        tcp.setSoLinger(on, seconds);
    }

    @Override
    public int getSoLinger() throws SocketException {
        return tcp.getSoLinger();
    }
}
