package io.farwire.integration;

import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.vertx.core.impl.transports.NioTransport;
import io.vertx.core.net.TcpConfig;
import io.vertx.core.transport.Transport;
import java.net.StandardSocketOptions;

/** Runs the TCP connections of Vert.x on Farwire. Datagrams and Unix sockets stay on NIO. */
public final class FarwireTransport extends NioTransport implements Transport {
    private final IoHandlerFactory handlers = FarwireIoHandler.newFactory();

    @Override
    public IoHandlerFactory ioHandlerFactory() {
        return handlers;
    }

    @Override
    public ChannelFactory<? extends Channel> channelFactory(boolean unix) {
        return unix ? super.channelFactory(true) : FarwireSocketChannel::new;
    }

    @Override
    public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean unix) {
        return unix ? super.serverChannelFactory(true) : FarwireServerSocketChannel::new;
    }

    @Override
    public void configure(TcpConfig config, boolean unix, ServerBootstrap servers) {
        super.configure(config, unix, servers);
        if (!unix) {
            servers.option(NioChannelOption.of(StandardSocketOptions.SO_REUSEPORT), config.isSoReusePort());
        }
    }

    @Override
    public String name() {
        return "farwire";
    }

    @Override
    public boolean available() {
        return true;
    }

    @Override
    public Throwable unavailabilityCause() {
        return null;
    }

    @Override
    public FarwireTransport implementation() {
        return this;
    }
}
