package io.farwire.benchmarks.netty;

import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Program;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import java.nio.channels.ClosedChannelException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Echo round trips, or a one-way stream, with everything on the event loop. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, which fails the run.
public final class ChannelProgram implements Program {
    /** Lets one flush gather several writes, which spares epoll system calls. */
    private static final WriteBufferWaterMark BATCH = new WriteBufferWaterMark(128 * 1024, 256 * 1024);

    public ChannelProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        Server server = new Server(echoes(job));
        try (Stack stack = Stack.of(job)) {
            Channel listener = new ServerBootstrap()
                    .group(stack.group())
                    .channel(stack.server())
                    .childOption(ChannelOption.TCP_NODELAY, true)
                    .childHandler(server)
                    .bind(Run.ANY_PORT)
                    .sync()
                    .channel();
            onListening.accept(Run.announce(listener.localAddress()));
            server.gone.get();
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        Run run = new Run(job, address);
        try (Stack stack = Stack.of(job)) {
            new Bootstrap()
                    .group(stack.group())
                    .channel(stack.client())
                    .option(ChannelOption.TCP_NODELAY, true)
                    .option(ChannelOption.WRITE_BUFFER_WATER_MARK, BATCH)
                    .handler(new Client(run, job.size(), echoes(job)))
                    .connect(run.server)
                    .sync();
            return run.figures.get();
        }
    }

    private static boolean echoes(Job job) {
        return job.text("work").equals("latency");
    }

    private static final class Server extends ChannelInboundHandlerAdapter {
        final CompletableFuture<Void> gone = new CompletableFuture<>();
        private final boolean echoes;

        Server(boolean echoes) {
            this.echoes = echoes;
        }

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
    }

    private static final class Client extends ChannelInboundHandlerAdapter {
        private final Run run;
        private final int size;
        private final boolean echoes;
        private final ByteBuf payload;
        private int echoed;
        private boolean streaming;

        Client(Run run, int size, boolean echoes) {
            this.run = run;
            this.size = size;
            this.echoes = echoes;
            this.payload = ByteBufAllocator.DEFAULT.directBuffer(size).writeZero(size);
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            if (echoes) {
                ping(context);
            } else {
                stream(context);
            }
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            echoed += ((ByteBuf) bytes).readableBytes();
            ((ByteBuf) bytes).release();
            if (echoed == size) {
                echoed = 0;
                ping(context);
            }
        }

        private void ping(ChannelHandlerContext context) {
            if (run.next()) {
                context.writeAndFlush(payload.retainedDuplicate(), context.voidPromise());
            }
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (context.channel().isWritable() && !streaming) {
                streaming = true;
                context.executor().execute(() -> stream(context));
            }
        }

        private void stream(ChannelHandlerContext context) {
            streaming = false;
            while (context.channel().isWritable() && run.next()) {
                context.write(payload.retainedDuplicate(), context.voidPromise());
            }
            context.flush();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            run.figures.completeExceptionally(cause);
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            payload.release();
            run.figures.completeExceptionally(new ClosedChannelException());
        }
    }
}
