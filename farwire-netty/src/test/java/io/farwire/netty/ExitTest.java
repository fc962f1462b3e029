package io.farwire.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.ByteStream;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.RdmaTest;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A program writes, and ends while its reader is still far behind. */
class ExitTest {
    /** More than the reader's inbox and window hold, so that the last writes complete while they are still queued. */
    private static final int BYTES = 1600 * 1024;

    enum Ending {
        SHUTDOWN,
        EXIT_AFTER_CLOSE,
        EXIT_WITH_THE_CHANNEL_OPEN,
        EXIT_ON_THE_LOOP
    }

    static final class Writer {
        private Writer() {}

        static void main(String[] arguments) throws InterruptedException {
            Ending ending = Ending.valueOf(arguments[2]);
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, FarwireIoHandler.newFactory());
            Channel channel = new Bootstrap()
                    .group(group)
                    .channel(FarwireSocketChannel.class)
                    .option(FarwireChannelOption.TRANSPORT, Transport.valueOf(arguments[1]))
                    .handler(new ChannelInboundHandlerAdapter())
                    .connect(arguments[0], Integer.parseInt(arguments[3]))
                    .sync()
                    .channel();
            channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[BYTES])).sync();
            System.out.println("written");
            switch (ending) {
                case SHUTDOWN ->
                    group.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
                case EXIT_AFTER_CLOSE -> {
                    channel.close().sync();
                    System.exit(0);
                }
                case EXIT_WITH_THE_CHANNEL_OPEN -> System.exit(0);
                case EXIT_ON_THE_LOOP -> channel.eventLoop().execute(() -> System.exit(0));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void theReaderGetsEverythingOverSharedMemory(Ending ending) throws Exception {
        assertDelivered("127.0.0.1", Transport.SHM, ending);
    }

    @Test
    void andOverTcp() throws Exception {
        assertDelivered("127.0.0.1", Transport.TCP, Ending.EXIT_WITH_THE_CHANNEL_OPEN);
    }

    @Test
    @RdmaTest
    void andOverRdma() throws Exception {
        assertDelivered(Lab.ipv4().getHostAddress(), Transport.RDMA, Ending.EXIT_WITH_THE_CHANNEL_OPEN);
    }

    private static void assertDelivered(String host, Transport transport, Ending ending) throws Exception {
        CompletableFuture<ByteStream> accepted = new CompletableFuture<>();
        CompletableFuture<Void> over = new CompletableFuture<>();
        Settings settings = Settings.builder()
                .set("receive-window", "64 KiB")
                .waitPolicy(WaitPolicy.SLEEP)
                .build();
        try (Node node = Node.open(settings);
                Listener listener = ByteStream.listen(node, transport + "://" + host + ":0", stream -> {
                    accepted.complete(stream);
                    over.join();
                });
                Child writer = Child.start(Child.javaCommand(
                        // Its queue holds the whole write, and its timeout is shorter than the reader is slow.
                        List.of(
                                "-Dfarwire.send-queue=4m",
                                "-Dfarwire.close-timeout=" + (Lab.inGuest() ? 8 : 2) + "s",
                                "-Dfarwire.wait=sleep",
                                "-Dfarwire.connect-timeout=2m",
                                "-Dfarwire.upgrade-timeout=2m"),
                        Writer.class,
                        host,
                        transport.name(),
                        ending.name(),
                        String.valueOf(listener.address().port())))) {
            writer.awaitLine("written");
            InputStream input = accepted.get().input();
            assertThat(accepted.get().connection().transport()).isEqualTo(transport);
            int steps = Lab.inGuest() ? 60 : 15;
            for (int step = 0; step < steps; step++) {
                assertThat(input.readNBytes(100)).hasSize(100);
                Thread.sleep(200);
            }
            assertThat(input.readNBytes(BYTES - 100 * steps)).hasSize(BYTES - 100 * steps);
            assertThat(writer.awaitSuccess().stderr()).doesNotContain("before");
        } finally {
            over.complete(null);
        }
    }
}
