package io.farwire.benchmarks;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Netty's epoll transport at its best: everything on the event loop, no framing, and when streaming, one flush for each
 * batch of writes.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, which ends the run.
public final class EpollProgram implements Program {
    private static final int BATCH = 256;
    private static final int BATCH_BYTES = 1 << 20;

    public EpollProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        boolean echoes = job.text("work").equals("latency");
        CompletableFuture<Void> gone = new CompletableFuture<>();
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            Channel listener = new ServerBootstrap()
                    .group(group)
                    .channel(EpollServerSocketChannel.class)
                    .childOption(ChannelOption.TCP_NODELAY, true)
                    .childHandler(secured(job, false, new ChannelInboundHandlerAdapter() {
                        @Override
                        public void channelRead(ChannelHandlerContext context, Object bytes) {
                            if (echoes) {
                                context.writeAndFlush(bytes, context.voidPromise());
                            } else {
                                ((ByteBuf) bytes).release();
                            }
                        }

                        @Override
                        public void channelInactive(ChannelHandlerContext context) {
                            gone.complete(null);
                        }
                    }))
                    .bind(InetAddress.getLoopbackAddress(), 0)
                    .sync()
                    .channel();
            onListening.accept(String.valueOf(((InetSocketAddress) listener.localAddress()).getPort()));
            gone.get();
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String port) throws Exception {
        Client client = new Client(job);
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            new Bootstrap()
                    .group(group)
                    .channel(EpollSocketChannel.class)
                    .option(ChannelOption.TCP_NODELAY, true)
                    .handler(secured(job, true, client))
                    .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port))
                    .sync();
            return client.figures.get();
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
        }
    }

    /** With a certificate in the job, the JDK's TLS goes in front, on its fastest cipher. */
    private static ChannelHandler secured(Job job, boolean isClient, ChannelHandler handler) throws SSLException {
        if (job.text("certificate", "").isEmpty()) {
            return handler;
        }
        SslContextBuilder builder = isClient
                ? SslContextBuilder.forClient()
                        .trustManager(new File(job.text("ca")))
                        .endpointIdentificationAlgorithm(null)
                : SslContextBuilder.forServer(new File(job.text("certificate")), new File(job.text("key")));
        SslContext tls = builder.sslProvider(SslProvider.JDK)
                .protocols("TLSv1.3")
                .ciphers(List.of("TLS_AES_128_GCM_SHA256"))
                .build();
        return new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(tls.newHandler(channel.alloc()), handler);
            }
        };
    }

    private static final class Client extends ChannelInboundHandlerAdapter {
        final CompletableFuture<Map<Figure, Double>> figures = new CompletableFuture<>();

        private final Job job;
        private final byte[] payload;
        private final boolean pings;
        private final int batch;

        /** Large messages share one buffer, as ours do. */
        private final @Nullable ByteBuf shared;

        private final Histogram histogram = new Histogram(Duration.ofMinutes(1).toNanos(), 3);
        private long from;
        private long until;
        private long sentAt;
        private long messages;
        private int echoed;

        Client(Job job) {
            this.job = job;
            this.payload = new byte[job.size()];
            this.pings = job.text("work").equals("latency");
            this.batch = pings ? 1 : Math.clamp(BATCH_BYTES / payload.length, 1, BATCH);
            this.shared =
                    payload.length < BATCH_BYTES ? null : Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(payload));
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            from = System.nanoTime() + job.nanos() / 2;
            until = from + job.nanos();
            next(context);
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            echoed += ((ByteBuf) bytes).readableBytes();
            ((ByteBuf) bytes).release();
            if (echoed == payload.length) {
                echoed = 0;
                if (sentAt - from >= 0) {
                    histogram.recordValue(System.nanoTime() - sentAt);
                }
                next(context);
            }
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (context.channel().isWritable()) {
                context.executor().execute(() -> next(context));
            }
        }

        private void next(ChannelHandlerContext context) {
            do {
                sentAt = System.nanoTime();
                if (sentAt - until >= 0) {
                    figures.complete(Map.of(
                            Figure.MEDIAN_NANOS,
                            (double) histogram.getValueAtPercentile(50),
                            Figure.MESSAGES_PER_SECOND,
                            messages * 1e9 / (double) job.nanos(),
                            Figure.BYTES_PER_SECOND,
                            messages * 1e9 * payload.length / (double) job.nanos()));
                    context.close();
                    return;
                }
                for (int i = batch; i > 0; i--) {
                    context.write(
                            shared != null
                                    ? shared.duplicate()
                                    : context.alloc()
                                            .directBuffer(payload.length)
                                            .writeBytes(payload),
                            context.voidPromise());
                }
                context.flush();
                messages += sentAt - from >= 0 ? batch : 0;
            } while (!pings && context.channel().isWritable());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            figures.completeExceptionally(cause);
        }
    }
}
