package io.farwire.netty;

import static io.netty.channel.ChannelOption.ALLOW_HALF_CLOSURE;
import static io.netty.channel.ChannelOption.IP_TOS;
import static io.netty.channel.ChannelOption.SO_KEEPALIVE;
import static io.netty.channel.ChannelOption.SO_LINGER;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_REUSEADDR;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static io.netty.channel.ChannelOption.TCP_FASTOPEN_CONNECT;
import static io.netty.channel.ChannelOption.TCP_NODELAY;

import io.farwire.Connection;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A connection's options. */
final class SocketConfig extends BaseConfig implements SocketChannelConfig {
    private static final Map<ChannelOption<?>, Object> DEFAULTS = Map.of(ALLOW_HALF_CLOSURE, false, SO_LINGER, -1);

    private final FarwireSocketChannel socket;
    private final RecvByteBufAllocator usualReceiver = getRecvByteBufAllocator();

    SocketConfig(FarwireSocketChannel socket) {
        super(socket, new AdaptiveRecvByteBufAllocator(), new SocketOptions(false, DEFAULTS));
        this.socket = socket;
    }

    /** Whether the user has left the size of reads to the transport. */
    boolean allowsReadsInPlace() {
        return usualReceiver.equals(getRecvByteBufAllocator());
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(
                super.getOptions(),
                ALLOW_HALF_CLOSURE,
                IP_TOS,
                SO_KEEPALIVE,
                SO_LINGER,
                SO_RCVBUF,
                SO_REUSEADDR,
                SO_SNDBUF,
                TCP_FASTOPEN_CONNECT,
                TCP_NODELAY);
    }

    @Override
    @SuppressWarnings("unchecked") // The option has just been compared.
    public <T> @Nullable T getOption(ChannelOption<T> option) {
        Connection connection = socket.connection();
        if (connection != null && option.equals(FarwireChannelOption.TRANSPORT)) {
            return (T) connection.transport();
        }
        if (connection != null && option.equals(FarwireChannelOption.SECURITY)) {
            return (T) connection.security();
        }
        if (connection != null && option.equals(FarwireChannelOption.STATS)) {
            return (T) connection.stats();
        }
        return super.getOption(option);
    }

    @Override
    protected void autoReadCleared() {
        socket.cancelRead();
    }

    @Override
    public boolean isTcpNoDelay() {
        return get(TCP_NODELAY);
    }

    @Override
    public SocketConfig setTcpNoDelay(boolean value) {
        setOption(TCP_NODELAY, value);
        return this;
    }

    @Override
    public int getSoLinger() {
        return get(SO_LINGER);
    }

    @Override
    public SocketConfig setSoLinger(int value) {
        setOption(SO_LINGER, value);
        return this;
    }

    @Override
    public int getSendBufferSize() {
        return get(SO_SNDBUF);
    }

    @Override
    public SocketConfig setSendBufferSize(int value) {
        setOption(SO_SNDBUF, value);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return get(SO_RCVBUF);
    }

    @Override
    public SocketConfig setReceiveBufferSize(int value) {
        setOption(SO_RCVBUF, value);
        return this;
    }

    @Override
    public boolean isKeepAlive() {
        return get(SO_KEEPALIVE);
    }

    @Override
    public SocketConfig setKeepAlive(boolean value) {
        setOption(SO_KEEPALIVE, value);
        return this;
    }

    @Override
    public int getTrafficClass() {
        return get(IP_TOS);
    }

    @Override
    public SocketConfig setTrafficClass(int value) {
        setOption(IP_TOS, value);
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return get(SO_REUSEADDR);
    }

    @Override
    public SocketConfig setReuseAddress(boolean value) {
        setOption(SO_REUSEADDR, value);
        return this;
    }

    @Override
    public boolean isAllowHalfClosure() {
        return get(ALLOW_HALF_CLOSURE);
    }

    @Override
    public SocketConfig setAllowHalfClosure(boolean value) {
        setOption(ALLOW_HALF_CLOSURE, value);
        return this;
    }

    @Override
    public SocketConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    // The rest only narrow the return type, as Netty's interface demands.

    @Override
    public SocketConfig setConnectTimeoutMillis(int value) {
        super.setConnectTimeoutMillis(value);
        return this;
    }

    @Override
    @Deprecated
    public SocketConfig setMaxMessagesPerRead(int value) {
        super.setMaxMessagesPerRead(value);
        return this;
    }

    @Override
    public SocketConfig setWriteSpinCount(int value) {
        super.setWriteSpinCount(value);
        return this;
    }

    @Override
    public SocketConfig setAllocator(ByteBufAllocator value) {
        super.setAllocator(value);
        return this;
    }

    @Override
    public SocketConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
        super.setRecvByteBufAllocator(value);
        return this;
    }

    @Override
    public SocketConfig setAutoRead(boolean value) {
        super.setAutoRead(value);
        return this;
    }

    @Override
    public SocketConfig setMessageSizeEstimator(MessageSizeEstimator value) {
        super.setMessageSizeEstimator(value);
        return this;
    }

    @Override
    public SocketConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
        super.setWriteBufferWaterMark(value);
        return this;
    }

    @Override
    public SocketConfig setAutoClose(boolean value) {
        super.setAutoClose(value);
        return this;
    }
}
