package io.farwire.netty;

import static io.farwire.Transport.SHM;
import static io.farwire.netty.ChannelTest.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own NIO channels on a Farwire loop. */
@ExtendWith(Leaks.class)
class NioChannelsTest {
    private static final InetSocketAddress ANY_PORT = NettyFixture.anyPort(SHM);

    @RegisterExtension
    final NettyFixture fixture = new NettyFixture();

    private final Set<Thread> earlierWatchers = watchers();
    private final EventLoopGroup group = fixture.group();

    @AutoClose
    private final DatagramSocket peer = new DatagramSocket(ANY_PORT);

    NioChannelsTest() throws IOException {
        peer.setSoTimeout((int) Await.DEADLINE.toMillis());
    }

    private static Set<Thread> watchers() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("farwire-netty-selector"))
                .collect(Collectors.toCollection(HashSet::new));
    }

    private Set<Thread> ownWatchers() {
        Set<Thread> threads = watchers();
        threads.removeAll(earlierWatchers);
        return threads;
    }

    /** A change from now on is noticed only if it interrupts the select. */
    private void awaitBlockedWatcher() {
        Await.until(
                "a select",
                () -> ownWatchers().stream().anyMatch(thread -> {
                    StackTraceElement[] stack = thread.getStackTrace();
                    return stack.length > 0
                            && stack[0].isNativeMethod()
                            && stack[0].getClassName().startsWith("sun.nio.ch.");
                }));
    }

    private Channel echoServer(boolean reads) throws InterruptedException {
        return new Bootstrap()
                .group(group)
                .channel(NioDatagramChannel.class)
                .option(ChannelOption.AUTO_READ, reads)
                .handler(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object message) {
                        DatagramPacket packet = (DatagramPacket) message;
                        var _ = context.writeAndFlush(new DatagramPacket(packet.content(), packet.sender()));
                    }
                })
                .bind(ANY_PORT)
                .sync()
                .channel();
    }

    private void send(Channel server, int length) throws IOException {
        peer.send(new java.net.DatagramPacket(bytes(length), length, server.localAddress()));
    }

    private void expect(int length) throws IOException {
        java.net.DatagramPacket answer = new java.net.DatagramPacket(new byte[length], length);
        peer.receive(answer);
        assertThat(answer.getData()).isEqualTo(bytes(length));
    }

    private void assertEchoes(Channel server, int length) throws IOException {
        send(server, length);
        expect(length);
    }

    @Test
    void everyDatagramWakesTheLoop() throws Exception {
        Channel server = echoServer(true);

        for (int length = 1; length <= 500; length++) {
            assertEchoes(server, length);
        }
    }

    @Test
    void aChannelThatStartsToReadGetsWhatWasWaiting() throws Exception {
        Channel server = echoServer(false);
        send(server, 10);
        awaitBlockedWatcher();

        server.config().setAutoRead(true);

        expect(10);
    }

    @Test
    void aStreamLargerThanItsSocketsBuffersCrossesOneLoop() throws Exception {
        Collector received = new Collector();
        Channel server = new ServerBootstrap()
                .group(group)
                .channel(NioServerSocketChannel.class)
                .childHandler(received)
                .bind(ANY_PORT)
                .sync()
                .channel();
        Channel client = new Bootstrap()
                .group(group)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.SO_SNDBUF, 64 * 1024)
                .handler(new Collector())
                .connect(server.localAddress())
                .sync()
                .channel();

        client.writeAndFlush(Unpooled.wrappedBuffer(bytes(4 << 20))).sync();

        assertThat(received.await(4 << 20)).isEqualTo(bytes(4 << 20));
    }

    @Test
    void aChannelCanLeaveItsLoopAndComeBack() throws Exception {
        Channel staying = echoServer(true);
        Channel server = echoServer(true);

        for (int length = 1; length <= 50; length++) {
            ChannelPromise back = server.newPromise();
            var _ = server.deregister().addListener(_ -> {
                var _ = group.register(back);
            });
            back.sync();
            assertEchoes(staying, length);
            assertEchoes(server, length);
        }
    }

    @Test
    void aClosedChannelGivesUpItsPortWhileOthersStay() throws Exception {
        var _ = echoServer(true);
        Channel server = echoServer(true);
        int port = ((InetSocketAddress) server.localAddress()).getPort();
        awaitBlockedWatcher();
        assertThat(listUdp(port)).isNotBlank();

        server.close().sync();

        Await.until("the end of the socket", () -> listUdp(port).isBlank());
    }

    private static String listUdp(int port) {
        return Child.run("ss", "-Haun", "src", "127.0.0.1:" + port);
    }

    @Test
    void aHandleThatThrowsIsClosedAndTheLoopGoesOn() throws Exception {
        Channel server = echoServer(true);
        Pipe pipe = Pipe.open();
        try (Pipe.SinkChannel sink = pipe.sink();
                SelectableChannel source = pipe.source().configureBlocking(false)) {
            IoEventLoop loop = (IoEventLoop) group.next();
            IoRegistration registration = loop.register(new Throwing(source)).get();
            loop.submit(() -> registration.submit(NioIoOps.READ)).sync();

            sink.write(ByteBuffer.allocate(1));

            Await.until("the handle's close", () -> !source.isOpen());
            assertEchoes(server, 10);
        }
    }

    private record Throwing(SelectableChannel selectableChannel) implements NioIoHandle {
        @Override
        public void handle(IoRegistration registration, IoEvent event) {
            throw new AssertionError("on purpose");
        }

        @Override
        public void close() throws IOException {
            selectableChannel.close();
        }
    }

    @Test
    void theWatcherStartsWithTheFirstNioChannelAndEndsWithTheGroup() throws Exception {
        Collector received = new Collector();
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(FarwireServerSocketChannel.class)
                .childHandler(received)
                .bind(ANY_PORT)
                .sync()
                .channel();
        Channel client = fixture.client(SHM)
                .handler(new Collector())
                .connect(listener.localAddress())
                .sync()
                .channel();
        assertThat(ownWatchers()).isEmpty();

        Channel server = echoServer(true);
        assertEchoes(server, 10);
        client.writeAndFlush(Unpooled.wrappedBuffer(bytes(10))).sync();
        assertThat(received.await(10)).isEqualTo(bytes(10));
        assertThat(ownWatchers()).hasSize(1);

        fixture.shutDown();
        assertThat(server.isOpen()).isFalse();
        assertThat(ownWatchers()).isEmpty();
    }
}
