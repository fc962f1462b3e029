package io.farwire.examples.netty;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.netty.FarwireChannelOption;
import io.farwire.netty.FarwireIoHandler;
import io.farwire.netty.FarwireServerSocketChannel;
import io.farwire.netty.FarwireSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LineBasedFrameDecoder;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Sends a line to an echo server, and prints what comes back. */
public final class NettyEcho {
    private NettyEcho() {}

    public static void main(String[] arguments) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, FarwireIoHandler.newFactory());
        ServerBootstrap servers = new ServerBootstrap().group(group).channel(FarwireServerSocketChannel.class);
        Bootstrap clients = new Bootstrap().group(group).channel(FarwireSocketChannel.class);
        try {
            Channel server = servers.childHandler(new Echo())
                    .bind(InetAddress.getLoopbackAddress(), 0)
                    .sync()
                    .channel();
            Channel client = clients.handler(new LineBasedFrameDecoder(80))
                    .connect(server.localAddress())
                    .sync()
                    .channel();
            Answer answer = new Answer();
            client.pipeline().addLast(answer);
            client.writeAndFlush(Unpooled.copiedBuffer("hello\n", UTF_8)).sync();
            IO.println(answer.line.get() + " over " + client.config().getOption(FarwireChannelOption.TRANSPORT));
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            var _ = context.writeAndFlush(bytes, context.voidPromise());
        }
    }

    private static final class Answer extends SimpleChannelInboundHandler<ByteBuf> {
        final CompletableFuture<String> line = new CompletableFuture<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            line.complete(bytes.toString(UTF_8));
        }
    }
}
