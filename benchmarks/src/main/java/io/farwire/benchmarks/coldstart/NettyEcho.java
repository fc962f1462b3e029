package io.farwire.benchmarks.coldstart;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** An echo on Netty, with one loop of its NIO transport, which has no native library to unpack. The caller waits for each reply. */
@SuppressWarnings(
        "FutureReturnValueIgnored") // After a failed write no reply comes, and the suite's deadline ends the run.
public final class NettyEcho {
    private NettyEcho() {}

    public static void main(String[] arguments) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        try {
            if (arguments[0].equals("serve")) {
                serve(group);
            } else {
                ask(group, Integer.parseInt(arguments[1]));
            }
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    private static void serve(EventLoopGroup group) throws Exception {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        context.writeAndFlush(bytes, context.voidPromise());
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .sync()
                .channel();
        FreshProgram.announce(((InetSocketAddress) listener.localAddress()).getPort());
        var _ = System.in.read();
    }

    private static void ask(EventLoopGroup group, int port) throws Exception {
        byte[] message = new byte[FreshProgram.MESSAGE_BYTES];
        Semaphore echoedBytes = new Semaphore(0);
        Channel server = new Bootstrap()
                .group(group)
                .channel(NioSocketChannel.class)
                .handler(new SimpleChannelInboundHandler<ByteBuf>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                        echoedBytes.release(bytes.readableBytes());
                    }
                })
                .connect(InetAddress.getLoopbackAddress(), port)
                .sync()
                .channel();
        FreshProgram.ask(() -> {
            server.writeAndFlush(Unpooled.wrappedBuffer(message), server.voidPromise());
            echoedBytes.acquire(message.length);
        });
    }
}
