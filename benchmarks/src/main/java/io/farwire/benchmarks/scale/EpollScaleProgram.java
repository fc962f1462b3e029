package io.farwire.benchmarks.scale;

import io.farwire.benchmarks.Job;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Netty's epoll transport, with no framing and no heartbeats. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, and the run times out.
public final class EpollScaleProgram extends ScaleProgram {

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());

    public EpollScaleProgram() {}

    @Override
    void start(Job job) {}

    @Override
    String listen(Job job) throws InterruptedException {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        onOpen();
                        channel.closeFuture().addListener(_ -> onClosed());
                        channel.pipeline().addLast(new Echo());
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .sync()
                .channel();
        return String.valueOf(((InetSocketAddress) listener.localAddress()).getPort());
    }

    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush(bytes, context.voidPromise());
        }
    }

    @Override
    Peer connect(String port) throws InterruptedException {
        Semaphore echoed = new Semaphore(0);
        Channel channel = new Bootstrap()
                .group(group)
                .channel(EpollSocketChannel.class)
                .handler(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        echoed.release(((ByteBuf) bytes).readableBytes());
                        ((ByteBuf) bytes).release();
                    }
                })
                .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                .sync()
                .channel();
        return new Peer() {
            @Override
            public void roundTrip(int bytes) throws InterruptedException {
                channel.writeAndFlush(channel.alloc().directBuffer(bytes).writeZero(bytes), channel.voidPromise());
                echoed.acquire(bytes);
            }

            @Override
            public void close() throws InterruptedException {
                channel.close().sync();
            }
        };
    }

    @Override
    void stop() throws InterruptedException {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }
}
