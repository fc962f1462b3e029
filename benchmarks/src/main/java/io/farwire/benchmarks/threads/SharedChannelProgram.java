package io.farwire.benchmarks.threads;

import io.farwire.benchmarks.Callers;
import io.farwire.benchmarks.EpollProgram;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Program;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** All threads share one of Netty's epoll channels, whose flushes are merged, and each waits for a future. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write leaves its caller to time out.
public final class SharedChannelProgram extends ChannelInboundHandlerAdapter implements Program {
    /** The echoes come back in order. Only the event loop uses it. */
    private final Queue<CompletableFuture<Boolean>> waiting = new ArrayDeque<>();

    private byte[] payload = {};
    private int echoed;

    public SharedChannelProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        new EpollProgram().serve(job, onListening);
    }

    @Override
    public Map<Figure, Double> measure(Job job, String port) throws Exception {
        payload = new byte[job.size()];
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            Channel channel = new Bootstrap()
                    .group(group)
                    .channel(EpollSocketChannel.class)
                    .option(ChannelOption.TCP_NODELAY, true)
                    .handler(this)
                    .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                    .sync()
                    .channel();
            if (job.number("threads") > 1) {
                channel.pipeline().addFirst(new FlushConsolidationHandler(256, true));
            }
            return Callers.measure(job, _ -> () -> request(channel));
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    private void request(Channel channel) throws Exception {
        CompletableFuture<Boolean> reply = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            waiting.add(reply);
            channel.writeAndFlush(
                    channel.alloc().directBuffer(payload.length).writeBytes(payload), channel.voidPromise());
        });
        reply.get(1, TimeUnit.MINUTES);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        echoed += ((ByteBuf) bytes).readableBytes();
        ((ByteBuf) bytes).release();
        for (; echoed >= payload.length; echoed -= payload.length) {
            waiting.remove().complete(true);
        }
    }
}
