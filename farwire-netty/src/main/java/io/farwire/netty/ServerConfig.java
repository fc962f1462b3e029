package io.farwire.netty;

import static io.netty.channel.ChannelOption.SO_BACKLOG;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_REUSEADDR;
import static io.netty.channel.ChannelOption.TCP_FASTOPEN;

import io.farwire.spi.TcpOptions;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.util.NetUtil;
import java.util.Map;

/** A listener's options. */
final class ServerConfig extends BaseConfig implements ServerSocketChannelConfig {
    private static final Map<ChannelOption<?>, Object> DEFAULTS = Map.of(SO_BACKLOG, NetUtil.SOMAXCONN);

    private final FarwireServerSocketChannel server;

    ServerConfig(FarwireServerSocketChannel server) {
        super(server, new ServerChannelRecvByteBufAllocator(), new SocketOptions(true, DEFAULTS));
        this.server = server;
    }

    @Override
    TcpOptions tcpOptions() {
        TcpOptions options = super.tcpOptions();
        options.setBacklog(getBacklog());
        return options;
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), SO_BACKLOG, SO_RCVBUF, SO_REUSEADDR, TCP_FASTOPEN);
    }

    @Override
    protected void autoReadCleared() {
        server.cancelRead();
    }

    @Override
    public int getBacklog() {
        return get(SO_BACKLOG);
    }

    @Override
    public ServerConfig setBacklog(int value) {
        setOption(SO_BACKLOG, value);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return get(SO_RCVBUF);
    }

    @Override
    public ServerConfig setReceiveBufferSize(int value) {
        setOption(SO_RCVBUF, value);
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return get(SO_REUSEADDR);
    }

    @Override
    public ServerConfig setReuseAddress(boolean value) {
        setOption(SO_REUSEADDR, value);
        return this;
    }

    @Override
    public ServerConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    // The rest only narrow the return type, as Netty's interface demands.

    @Override
    public ServerConfig setConnectTimeoutMillis(int value) {
        super.setConnectTimeoutMillis(value);
        return this;
    }

    @Override
    @Deprecated
    public ServerConfig setMaxMessagesPerRead(int value) {
        super.setMaxMessagesPerRead(value);
        return this;
    }

    @Override
    public ServerConfig setWriteSpinCount(int value) {
        super.setWriteSpinCount(value);
        return this;
    }

    @Override
    public ServerConfig setAllocator(ByteBufAllocator value) {
        super.setAllocator(value);
        return this;
    }

    @Override
    public ServerConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
        super.setRecvByteBufAllocator(value);
        return this;
    }

    @Override
    public ServerConfig setAutoRead(boolean value) {
        super.setAutoRead(value);
        return this;
    }

    @Override
    public ServerConfig setMessageSizeEstimator(MessageSizeEstimator value) {
        super.setMessageSizeEstimator(value);
        return this;
    }

    @Override
    public ServerConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
        super.setWriteBufferWaterMark(value);
        return this;
    }

    @Override
    public ServerConfig setWriteBufferHighWaterMark(int value) {
        super.setWriteBufferHighWaterMark(value);
        return this;
    }

    @Override
    public ServerConfig setWriteBufferLowWaterMark(int value) {
        super.setWriteBufferLowWaterMark(value);
        return this;
    }
}
