package io.farwire.netty;

import static io.farwire.Transport.SHM;
import static io.farwire.Transport.TCP;
import static io.farwire.netty.ChannelTest.bytes;
import static io.farwire.netty.FarwireChannelOption.KEY;
import static io.farwire.netty.FarwireChannelOption.TRANSPORT;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.ByteStream;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Leaks.class)
class ConnectTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(SHM);

    private final Collector received = new Collector();

    private InetSocketAddress listen(ServerBootstrap server) throws InterruptedException {
        server.childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel child) {
                child.pipeline().addLast(received);
            }
        });
        return (InetSocketAddress) server.bind().sync().channel().localAddress();
    }

    private Bootstrap client(EventLoopGroup group) {
        return new Bootstrap().group(group).channel(FarwireSocketChannel.class).handler(new Collector());
    }

    private Bootstrap client() {
        return client(fixture.group());
    }

    private static void assertRefused(ChannelFuture connect, Code code) throws InterruptedException {
        assertThat(connect.await().cause()).isExactlyInstanceOf(ConnectException.class);
        assertThat(((FarwireException) connect.cause().getCause()).code()).isEqualTo(code);
        connect.channel().closeFuture().sync();
    }

    @Test
    void bothEndsTellThatTheyChoseSharedMemory() throws Exception {
        Channel client = client().connect(listen(fixture.server(SHM))).sync().channel();
        assertThat(client.config().getOption(TRANSPORT)).isEqualTo(SHM);
        assertThat(received.active.get().config().getOption(TRANSPORT)).isEqualTo(SHM);
    }

    @Test
    void aServerCanInsistOnATransport() throws Exception {
        InetSocketAddress address = listen(fixture.server(TCP).option(TRANSPORT, TCP));
        assertThat(client().connect(address).sync().channel().config().getOption(TRANSPORT))
                .isEqualTo(TCP);
        assertRefused(client().option(TRANSPORT, SHM).connect(address), Code.TRANSPORT_UNAVAILABLE);
    }

    @Test
    void aPeerWithoutTheKeyNeverReachesAHandler() throws Exception {
        InetSocketAddress address = listen(fixture.server(SHM).option(KEY, bytes(16)));
        assertRefused(client().connect(address), Code.AUTHENTICATION);
        assertRefused(client().option(KEY, bytes(17)).connect(address), Code.AUTHENTICATION);

        // The handler is not sharable, so it would refuse this channel if it had been given an earlier one.
        Channel client = client().option(KEY, bytes(16)).connect(address).sync().channel();
        assertThat(received.active.get().remoteAddress()).isEqualTo(client.localAddress());
        assertThat(client.config().getOption(KEY)).isNull();
    }

    @Test
    void aKeyGivenAsAChildOptionLetsNobodyIn() throws Exception {
        InetSocketAddress address = listen(fixture.server(SHM).childOption(KEY, bytes(16)));
        assertThat(client().connect(address).await().isSuccess()).isFalse();
        assertThat(received.active).isNotDone();
    }

    @Test
    void aShortKeyIsRefused() {
        assertThatThrownBy(() -> new FarwireSocketChannel().config().setOption(KEY, bytes(3)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("16");
    }

    @Test
    void aPlainServerIsNamedAsTheProblem() throws Exception {
        try (ServerSocket plain = new ServerSocket(0, 1, LOOPBACK)) {
            ChannelFuture connect = client().connect(plain.getLocalSocketAddress());
            try (Socket socket = plain.accept()) {
                socket.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(US_ASCII));
                assertRefused(connect, Code.INCOMPATIBLE);
                assertThat(connect.cause()).hasMessageContaining("does not speak Farwire");
            }
        }
    }

    @Test
    void aSilentServerTimesTheConnectOut() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, LOOPBACK)) {
            ChannelFuture connect =
                    client().option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 100).connect(silent.getLocalSocketAddress());
            assertThat(connect.await().cause()).isInstanceOf(ConnectTimeoutException.class);
            connect.channel().closeFuture().sync();
        }
    }

    @Test
    void aPlainClientIsHungUpOnAndTheServerGoesOn() throws Exception {
        InetSocketAddress address = listen(fixture.server(SHM));
        try (Socket plain = new Socket(LOOPBACK, address.getPort())) {
            plain.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII));
            var _ = plain.getInputStream().readAllBytes();
        }
        Channel client = client().connect(address).sync().channel();
        assertThat(received.active.get().remoteAddress()).isEqualTo(client.localAddress());
    }

    @Test
    void aPortInUseIsABindException() throws Exception {
        InetSocketAddress taken = listen(fixture.server(SHM));
        ChannelFuture bind = fixture.server(SHM).childHandler(new Collector()).bind(taken);
        assertThat(bind.await().cause()).isInstanceOf(BindException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void aClientConnectsFromTheAddressThatItAsksFor(String useNative) throws Exception {
        InetSocketAddress from = new InetSocketAddress("127.0.0.2", 0);
        Channel client = client(fixture.group(
                        Settings.builder().set("native", useNative).build()))
                .connect(listen(fixture.server(SHM)), from)
                .sync()
                .channel();
        assertThat(((InetSocketAddress) client.localAddress()).getAddress()).isEqualTo(from.getAddress());
        assertThat(received.active.get().remoteAddress()).isEqualTo(client.localAddress());
    }

    @Test
    void aByteStreamAndAChannelUnderstandEachOther() throws Exception {
        int port = listen(fixture.server(SHM)).getPort();
        try (Node node = Node.open();
                ByteStream stream = ByteStream.connect(node, "127.0.0.1:" + port)) {
            received.active
                    .get()
                    .writeAndFlush(Unpooled.wrappedBuffer(bytes(9)))
                    .sync();
            assertThat(stream.input().readNBytes(9)).isEqualTo(bytes(9));
            stream.output().write(bytes(100_000));
        }
        assertThat(received.whole.get()).isEqualTo(bytes(100_000));
    }

    @Test
    void aFactoryLeavesNoDescriptorBehindItsLastLoopAndCanBeUsedAgain() throws Exception {
        IoHandlerFactory factory = FarwireIoHandler.newFactory();
        connectOnceWith(factory);
        long before = Lab.openDescriptors();
        for (int i = 0; i < 3; i++) {
            connectOnceWith(factory);
        }
        Await.until("the descriptors to close", () -> Lab.openDescriptors() <= before);
    }

    private void connectOnceWith(IoHandlerFactory factory) throws InterruptedException {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, factory);
        Channel server = new ServerBootstrap()
                .group(group)
                .channel(FarwireServerSocketChannel.class)
                .childHandler(new Collector())
                .bind(LOOPBACK, 0)
                .sync()
                .channel();
        client(group).connect(server.localAddress()).sync();
        group.shutdownGracefully(0, 1, TimeUnit.MINUTES).sync();
    }
}
