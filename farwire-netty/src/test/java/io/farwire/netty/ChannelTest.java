package io.farwire.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Metric;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.Arrays;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a channel promises beyond Netty's own tests, on each transport. */
@ExtendWith(Leaks.class)
class ChannelTest {
    private static final int MIB = 1 << 20;

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @Nested
    class OverSharedMemory extends Contract {
        OverSharedMemory() {
            super(Transport.SHM);
        }
    }

    @Nested
    class OverTcp extends Contract {
        OverTcp() {
            super(Transport.TCP);
        }
    }

    @Nested
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    class OverRdma extends Contract {
        OverRdma() {
            super(Transport.RDMA);
        }

        private long copied(Channel channel) {
            return channel.config().getOption(FarwireChannelOption.STATS).get(Metric.BYTES_COPIED);
        }

        @Test
        void aLargeWriteFromTheAllocatorIsCopiedAtNeitherEnd() throws Exception {
            int size = MIB / 4;
            Channel client = connect(listen());
            ByteBuf large = FarwireAllocator.INSTANCE.directBuffer(size).writeBytes(bytes(size));
            client.writeAndFlush(large.skipBytes(5)).sync();

            assertThat(received.await(size - 5)).isEqualTo(Arrays.copyOfRange(bytes(size), 5, size));
            assertThat(copied(client)).isZero();
            assertThat(copied(received.active.get())).isZero();
        }
    }

    abstract static class Contract {
        @RegisterExtension
        final NettyFixture fixture;

        final Transport transport;
        final Collector received = new Collector();
        final Collector answered = new Collector();

        Contract(Transport transport) {
            this.transport = transport;
            this.fixture = new NettyFixture(transport).thatConnects();
        }

        SocketAddress listen() throws InterruptedException {
            return listen(fixture.server(transport));
        }

        SocketAddress listen(ServerBootstrap server) throws InterruptedException {
            return server.childHandler(received).bind().sync().channel().localAddress();
        }

        Channel connect(SocketAddress address) throws InterruptedException {
            return fixture.client(transport)
                    .handler(answered)
                    .connect(address)
                    .sync()
                    .channel();
        }

        /** Writes far more than the peer's buffers take, and returns once it is held back. */
        private ChannelFuture flood(Channel client) throws InterruptedException {
            ChannelFuture write = client.writeAndFlush(Unpooled.wrappedBuffer(bytes(4 * MIB)));
            Await.until(
                    "a stall",
                    () -> client.config().getOption(FarwireChannelOption.STATS).get(Metric.BYTES_SUBMITTED) > MIB);
            assertThat(write.await(300)).isFalse();
            return write;
        }

        private SocketAddress listenWithoutReading() throws InterruptedException {
            return listen(fixture.server(transport).childOption(ChannelOption.AUTO_READ, false));
        }

        @Test
        void withAutoReadOffTheSenderTurnsUnwritableUntilItIsBackOn() throws Exception {
            Channel client = connect(listenWithoutReading());
            ChannelFuture write = flood(client);
            assertThat(client.isWritable()).isFalse();
            assertThat(received.size()).isZero();

            received.active.get().config().setAutoRead(true);
            write.sync();
            assertThat(received.await(4 * MIB)).isEqualTo(bytes(4 * MIB));
            Await.until("writability", client::isWritable);
        }

        @Test
        void aWriteThatWaitsFailsWhenThePeerResets() throws Exception {
            ChannelFuture write = flood(connect(listenWithoutReading()));
            Channel child = received.active.get();
            child.config().setOption(ChannelOption.SO_LINGER, 0);
            child.close().sync();

            assertThat(write.await().isSuccess()).isFalse();
            write.channel().closeFuture().sync();
            assertThat(answered.failure.get()).isInstanceOf(SocketException.class);
        }

        @Test
        void whatWasWrittenReachesASlowReaderAfterTheWritersLoopHasEnded() throws Exception {
            Channel client = connect(listenWithoutReading());
            client.writeAndFlush(Unpooled.wrappedBuffer(bytes(MIB))).sync();
            client.eventLoop().shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();

            received.active.get().config().setAutoRead(true);
            assertThat(received.whole.get()).isEqualTo(bytes(MIB));
            assertThat(received.failure).isNotDone();
        }

        @Test
        void hoardedBuffersStallNothingAndOutliveTheLoops() throws Exception {
            Queue<ByteBuf> hoard = new ConcurrentLinkedQueue<>();
            Collector hoarder = new Collector() {
                @Override
                void dispose(ByteBuf buffer) {
                    hoard.add(buffer);
                }
            };
            EventLoopGroup group = fixture.group(
                    Settings.builder().set("max-retained", "64 KiB").build());
            Channel server = new ServerBootstrap()
                    .group(group)
                    .channel(FarwireServerSocketChannel.class)
                    .childHandler(hoarder)
                    .bind(NettyFixture.anyPort(transport))
                    .sync()
                    .channel();
            connect(server.localAddress())
                    .writeAndFlush(Unpooled.wrappedBuffer(bytes(3 * MIB)))
                    .sync();
            var _ = hoarder.await(3 * MIB);
            group.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();

            assertThat(hoard).as("read in place").allMatch(buffer -> buffer.alloc() instanceof FarwireAllocator);
            ByteBuf all = Unpooled.wrappedBuffer(hoard.toArray(ByteBuf[]::new));
            assertThat(ByteBufUtil.getBytes(all)).isEqualTo(bytes(3 * MIB));
            all.release();
        }

        @Test
        void aSharedBufferMayBeChangedOnceItsWriteHasCompleted() throws Exception {
            Channel client = connect(listenWithoutReading());
            int size = MIB / 4;
            ByteBuf kept = FarwireAllocator.INSTANCE.directBuffer(size).writeBytes(bytes(size));
            client.writeAndFlush(kept.retainedDuplicate())
                    .addListener(_ -> kept.setZero(0, size))
                    .sync();
            client.eventLoop().submit(() -> kept.setBytes(0, bytes(size))).sync();
            client.writeAndFlush(Unpooled.unreleasableBuffer(kept))
                    .addListener(_ -> kept.setZero(0, size))
                    .sync();

            received.active.get().config().setAutoRead(true);
            byte[] both = received.await(2 * size);
            assertThat(Arrays.copyOf(both, size)).isEqualTo(bytes(size));
            assertThat(Arrays.copyOfRange(both, size, 2 * size)).isEqualTo(bytes(size));
            client.eventLoop().submit(() -> kept.release()).sync();
        }

        @Test
        void aChannelKeepsItsBytesWhenItMovesToAnotherLoop() throws Exception {
            Channel client = connect(listen());
            client.deregister().sync();
            received.active
                    .get()
                    .writeAndFlush(Unpooled.wrappedBuffer(bytes(100)))
                    .sync();
            fixture.group().register(client).sync();

            assertThat(answered.await(100)).isEqualTo(bytes(100));
            client.writeAndFlush(Unpooled.wrappedBuffer(bytes(3 * MIB))).sync();
            client.close().sync();
            assertThat(received.whole.get()).isEqualTo(bytes(3 * MIB));
        }

        @Test
        void aReadAskedForBeforeTheConnectIsServedAfterIt() throws Exception {
            SocketAddress address = listen();
            Channel client = fixture.client(transport)
                    .option(ChannelOption.AUTO_READ, false)
                    .handler(answered)
                    .register()
                    .sync()
                    .channel();
            client.read().connect(address).sync();
            received.active
                    .get()
                    .writeAndFlush(Unpooled.wrappedBuffer(bytes(4)))
                    .sync();
            assertThat(answered.await(4)).isEqualTo(bytes(4));
        }
    }
}
