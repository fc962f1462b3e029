package io.farwire.netty;

import static io.farwire.netty.ChannelTest.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.ChannelProgressivePromise;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.FileRegion;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Files on each transport. {@link Leaks} fails the class if a block that was read ahead is not released. */
@ExtendWith(Leaks.class)
class FileRegionTest {
    private static final int FILE_BYTES = 4 << 20;

    @Nested
    class OverSharedMemory extends Contract {
        OverSharedMemory() {
            super(Transport.SHM);
        }

        @Test
        void aFileIsReadInLargeBlocks() throws Exception {
            File file = file();
            Channel client = connect(true);
            // The first transfer loads classes, which reads too.
            client.writeAndFlush(new DefaultFileRegion(file, 0, FILE_BYTES)).sync();
            long before = readCalls(client);

            client.writeAndFlush(new DefaultFileRegion(file, 0, FILE_BYTES)).sync();

            assertThat(readCalls(client) - before).isLessThan(FILE_BYTES / 8192 / 2);
        }

        private static long readCalls(Channel channel) throws Exception {
            return channel.eventLoop()
                    .submit(() -> Files.readAllLines(Path.of("/proc/thread-self/io")).stream()
                            .filter(line -> line.startsWith("syscr: "))
                            .mapToLong(line -> Long.parseLong(line.substring("syscr: ".length())))
                            .findAny()
                            .orElseThrow())
                    .get();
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
    class OverRdma extends Ends {
        OverRdma() {
            super(Transport.RDMA);
        }

        @Test
        void theCardReadsABlockWhereTheFileWasReadTo() throws Exception {
            Channel client = connect(true);

            client.writeAndFlush(new DefaultFileRegion(file(), 0, FileBlocks.BLOCK_BYTES))
                    .sync();

            assertThat(received.await(FileBlocks.BLOCK_BYTES))
                    .isEqualTo(Arrays.copyOf(bytes(FILE_BYTES), FileBlocks.BLOCK_BYTES));
            assertThat(client.config().getOption(FarwireChannelOption.STATS).get(Metric.BYTES_COPIED))
                    .isZero();
        }
    }

    abstract static class Contract extends Ends {
        Contract(Transport transport) {
            super(transport);
        }

        /** Returns once the peer's window is used up, with most of the file still to go. */
        private ChannelFuture stall(Channel client, FileRegion region, ChannelProgressivePromise promise) {
            ChannelFuture write = client.writeAndFlush(region, promise);
            Await.until(
                    "a stall",
                    () -> client.config().getOption(FarwireChannelOption.STATS).get(Metric.BYTES_SUBMITTED) > 1 << 20);
            return write;
        }

        @Test
        void aRegionThatIsHeldBackKeepsItsPlaceAndReportsEveryByte() throws Exception {
            int count = FILE_BYTES - 20;
            FileRegion region = new DefaultFileRegion(file(), 7, count);
            Channel client = connect(false);
            AtomicLong progress = new AtomicLong();
            ChannelProgressivePromise promise = client.newProgressivePromise();
            var _ = promise.addListener(new ChannelProgressiveFutureListener() {
                @Override
                public void operationProgressed(ChannelProgressiveFuture future, long done, long total) {
                    progress.set(done);
                }

                @Override
                public void operationComplete(ChannelProgressiveFuture future) {}
            });
            var _ = client.write(Unpooled.wrappedBuffer(bytes(3)));
            var _ = stall(client, region, promise);
            ChannelFuture last = client.writeAndFlush(Unpooled.wrappedBuffer(bytes(5)));

            received.active.get().config().setAutoRead(true);
            last.sync();

            byte[] expected = ByteBuffer.allocate(count + 8)
                    .put(bytes(3))
                    .put(bytes(FILE_BYTES), 7, count)
                    .put(bytes(5))
                    .array();
            assertThat(received.await(expected.length)).isEqualTo(expected);
            assertThat(progress).hasValue(count);
            assertThat(region.transferred()).isEqualTo(count);
            assertThat(region.refCnt()).isZero();
        }

        @Test
        void closingHalfwayFailsTheWriteAndFreesTheRegion() throws Exception {
            FileRegion region = new DefaultFileRegion(file(), 0, FILE_BYTES);
            Channel client = connect(false);
            ChannelFuture write = stall(client, region, client.newProgressivePromise());

            client.config().setOption(ChannelOption.SO_LINGER, 0);
            client.close().sync();

            assertThat(write.await().cause()).isInstanceOf(IOException.class);
            assertThat(region.refCnt()).isZero();
        }

        @Test
        void aFileShorterThanItsRegionFailsTheWrite() throws Exception {
            ChannelFuture write = connect(true).writeAndFlush(new DefaultFileRegion(file(), FILE_BYTES - 100, 101));

            assertThat(write.await().cause()).isInstanceOf(IOException.class).hasMessageContaining("truncated");
        }

        @Test
        void aSubclassWithATransferOfItsOwnIsAskedForEveryByte() throws Exception {
            AtomicLong asked = new AtomicLong();
            FileRegion region = new DefaultFileRegion(file(), 0, FILE_BYTES) {
                @Override
                public long transferTo(WritableByteChannel target, long position) throws IOException {
                    long count = super.transferTo(target, position);
                    asked.addAndGet(count);
                    return count;
                }
            };

            connect(true).writeAndFlush(region).sync();

            assertThat(received.await(FILE_BYTES)).isEqualTo(bytes(FILE_BYTES));
            assertThat(asked).hasValue(FILE_BYTES);
        }
    }

    abstract static class Ends {
        @RegisterExtension
        final NettyFixture fixture;

        final Collector received = new Collector();
        private final Transport transport;

        @TempDir
        Path folder;

        Ends(Transport transport) {
            this.transport = transport;
            this.fixture = new NettyFixture(transport).thatConnects();
        }

        File file() throws IOException {
            return Files.write(folder.resolve("file"), bytes(FILE_BYTES)).toFile();
        }

        Channel connect(boolean peerReads) throws InterruptedException {
            Channel server = fixture.server(transport)
                    .childOption(ChannelOption.AUTO_READ, peerReads)
                    .childHandler(received)
                    .bind()
                    .sync()
                    .channel();
            return fixture.client(transport)
                    .handler(new Collector())
                    .connect(server.localAddress())
                    .sync()
                    .channel();
        }
    }
}
