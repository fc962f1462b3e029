package io.farwire.integration;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.farwire.testkit.Await;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.vertx.core.json.JsonObject;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class NettyStatusTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @Test
    void statusShowsANettyServerThatDoesNotReadAndTheClientThatWaitsForIt() throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, FarwireIoHandler.newFactory());
        try {
            Channel server = new ServerBootstrap()
                    .group(group)
                    .channel(FarwireServerSocketChannel.class)
                    .childOption(ChannelOption.AUTO_READ, false)
                    .childHandler(new ChannelInboundHandlerAdapter())
                    .bind(ANY_PORT)
                    .sync()
                    .channel();
            Channel client = new Bootstrap()
                    .group(group)
                    .channel(FarwireSocketChannel.class)
                    .option(ChannelOption.SO_LINGER, 0)
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(server.localAddress())
                    .sync()
                    .channel();
            var _ = client.writeAndFlush(Unpooled.wrappedBuffer(new byte[32 << 20]));
            String address = "127.0.0.1:" + ((InetSocketAddress) server.localAddress()).getPort();

            Await.until("both ends to wait", () -> {
                JsonObject status = Status.of(ProcessHandle.current().pid());
                assertThat(Status.list(status, "listeners"))
                        .anyMatch(listener -> listener.getString("address").equals(address));
                return waits(status, "remote", address).equals(List.of("peer_application"))
                        && waits(status, "local", address).equals(List.of("own_application"));
            });
            client.close().sync();
        } finally {
            group.shutdownGracefully(0, Await.DEADLINE.toSeconds(), TimeUnit.SECONDS)
                    .sync();
        }
    }

    private static List<Object> waits(JsonObject status, String end, String address) {
        return Status.list(status, "connections").stream()
                .filter(connection -> connection.getString(end).equals(address)
                        && connection.getString("transport").equals("shm"))
                .flatMap(connection -> connection.getJsonArray("waiting_for").stream())
                .toList();
    }
}
