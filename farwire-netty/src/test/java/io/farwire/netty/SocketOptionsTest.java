package io.farwire.netty;

import static io.farwire.Transport.RDMA;
import static io.farwire.Transport.SHM;
import static io.farwire.Transport.TCP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.FarwireException;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.unix.UnixChannelOption;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A channel that has a socket reads its options from the kernel, so what reads back has taken effect. */
class SocketOptionsTest {
    private static final ChannelOption<Boolean> NIO_REUSEPORT = NioChannelOption.of(StandardSocketOptions.SO_REUSEPORT);

    /** None has the kernel's default. */
    private static final Map<ChannelOption<?>, Object> PORTABLE = Map.of(
            ChannelOption.SO_KEEPALIVE,
            true,
            ChannelOption.SO_RCVBUF,
            40_000,
            ChannelOption.SO_SNDBUF,
            50_000,
            ChannelOption.IP_TOS,
            0x20,
            EpollChannelOption.TCP_KEEPIDLE,
            61,
            NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL),
            11,
            EpollChannelOption.TCP_KEEPCNT,
            4);

    @Test
    void anOptionWithNoEffectReadsAsWhatIsInForce() {
        ChannelConfig config = new FarwireSocketChannel().config();

        assertThat(config.setOption(ChannelOption.TCP_NODELAY, false)).isTrue();
        assertThat(config.setOption(EpollChannelOption.TCP_CORK, true)).isTrue();

        assertThat(config.getOptions()).containsEntry(ChannelOption.TCP_NODELAY, true);
        assertThat(config.getOption(EpollChannelOption.TCP_CORK)).isFalse();
    }

    @Test
    void anUnknownOptionAndABadValueAreRefused() {
        ChannelConfig config = new FarwireSocketChannel().config();

        assertThat(config.setOption(ChannelOption.SO_BACKLOG, 1)).isFalse();
        assertThat(config.setOption(EpollChannelOption.TCP_MD5SIG, Map.of())).isFalse();
        assertThat(config.setOption(ChannelOption.valueOf(String.class, "SO_KEEPALIVE"), true))
                .isFalse();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config.setOption(EpollChannelOption.TCP_KEEPIDLE, 0))
                .withMessageContaining("TCP_KEEPIDLE must be from 1");
    }

    @Test
    void beforeThereIsASocketAnOptionReadsAsItWasSetOrAsTheSystemsDefault() throws Exception {
        ChannelConfig config = new FarwireSocketChannel().config();
        config.setOption(EpollChannelOption.TCP_KEEPCNT, 3);

        assertThat(config.getOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT)))
                .isEqualTo(3);
        assertThat(config.getOption(ChannelOption.SO_REUSEADDR)).isFalse();
        assertThat(new FarwireServerSocketChannel().config().isReuseAddress()).isTrue();
        try (SocketChannel plain = SocketChannel.open()) {
            assertThat(config.getOption(ChannelOption.SO_RCVBUF))
                    .isEqualTo(plain.getOption(StandardSocketOptions.SO_RCVBUF));
        }
    }

    @Nested
    class WithNativeSockets extends Contract {
        WithNativeSockets() {
            super(true);
        }

        @Test
        void twoServersOnOnePortBothGetPeersOverSharedMemory() throws Exception {
            sharePort(SHM, NIO_REUSEPORT);
        }

        @Test
        void theOptionsThatTheJdkLacksReachTheSocket() throws Exception {
            Channel server = bind(server(SHM)
                    .option(EpollChannelOption.IP_FREEBIND, true)
                    .childOption(EpollChannelOption.TCP_USER_TIMEOUT, 90_000));
            Channel client = connect(client(SHM).option(EpollChannelOption.TCP_USER_TIMEOUT, 80_000), server);

            assertThat(server.config().getOption(EpollChannelOption.IP_FREEBIND))
                    .isTrue();
            assertThat(client.config().getOption(EpollChannelOption.TCP_USER_TIMEOUT))
                    .isEqualTo(80_000);
            assertThat(nextChild().config().getOption(EpollChannelOption.TCP_USER_TIMEOUT))
                    .isEqualTo(90_000);
        }

        /** The next socket is likely to get the same descriptor. */
        @Test
        void anOptionSetOnAClosedChannelReachesNoOtherSocket() throws Exception {
            Channel closed = bind(server(TCP)).close().sync().channel();
            Channel next = bind(server(TCP));

            assertThat(closed.config().setOption(ChannelOption.SO_KEEPALIVE, true))
                    .isTrue();

            assertThat(next.config().getOption(ChannelOption.SO_KEEPALIVE)).isFalse();
        }
    }

    @Nested
    class WithTheJdksSockets extends Contract {
        WithTheJdksSockets() {
            super(false);
        }

        @Test
        void anOptionThatTheJdkLacksReadsAsOff() throws Exception {
            Channel client =
                    connect(client(TCP).option(EpollChannelOption.TCP_USER_TIMEOUT, 80_000), bind(server(TCP)));

            assertThat(client.config().getOption(EpollChannelOption.TCP_USER_TIMEOUT))
                    .isZero();
        }
    }

    @Nested
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    class OverRdma extends Ends {
        OverRdma() {
            super(true);
        }

        @Test
        void twoServersOnOnePortBothGetPeers() throws Exception {
            sharePort(RDMA, UnixChannelOption.SO_REUSEPORT);
        }
    }

    abstract static class Contract extends Ends {
        Contract(boolean nativeCalls) {
            super(nativeCalls);
        }

        @Test
        void twoServersOnOnePortBothGetPeers() throws Exception {
            sharePort(TCP, UnixChannelOption.SO_REUSEPORT);
        }

        @ParameterizedTest
        @EnumSource(Sharing.class)
        void aPortIsInUseUnlessBothServersAskToShareIt(Sharing asks) throws Exception {
            SocketAddress taken = bind(server(TCP).option(NIO_REUSEPORT, asks == Sharing.FIRST))
                    .localAddress();

            Throwable failure = server(TCP)
                    .option(NIO_REUSEPORT, asks == Sharing.SECOND)
                    .bind(taken)
                    .await()
                    .cause();

            assertThat(failure)
                    .isInstanceOf(BindException.class)
                    .cause()
                    .isInstanceOfSatisfying(
                            FarwireException.class,
                            cause -> assertThat(cause.code()).isEqualTo(FarwireException.Code.ADDRESS_IN_USE));
        }

        @Test
        @SuppressWarnings("unchecked") // Each value is filed under its own option.
        void aBootstrapsOptionsReachTheSocketsOfBothEnds() throws Exception {
            ServerBootstrap servers = server(TCP).option(ChannelOption.SO_REUSEADDR, false);
            Bootstrap clients = client(TCP);
            PORTABLE.forEach((option, value) -> {
                servers.childOption((ChannelOption<Object>) option, value);
                clients.option((ChannelOption<Object>) option, value);
            });
            Channel server = bind(servers);

            for (Channel end : new Channel[] {connect(clients, server), nextChild()}) {
                PORTABLE.forEach((option, value) -> assertThat(end.config().getOption(option))
                        .as(option.name())
                        .isEqualTo(value));
            }
            assertThat(server.config().getOption(ChannelOption.SO_REUSEADDR)).isFalse();
        }

        @Test
        void aChildInheritsItsListenersReceiveBuffer() throws Exception {
            var _ = connect(client(TCP), bind(server(TCP).option(ChannelOption.SO_RCVBUF, 30_000)));

            assertThat(nextChild().config().getOption(ChannelOption.SO_RCVBUF)).isEqualTo(30_000);
        }

        @Test
        void anOpenChannelsOptionCanBeChangedAndReadsAsTheKernelTookIt() throws Exception {
            Channel client = connect(client(TCP), bind(server(TCP)));

            for (Channel end : new Channel[] {client, nextChild()}) {
                end.config().setOption(ChannelOption.SO_KEEPALIVE, true);
                end.config().setOption(ChannelOption.SO_SNDBUF, 1);

                assertThat(end.config().getOption(ChannelOption.SO_KEEPALIVE)).isTrue();
                assertThat(end.config().getOption(ChannelOption.SO_SNDBUF))
                        .as("the kernel's least")
                        .isBetween(2, 8192);
            }
        }

        @Test
        void theBacklogReachesTheListener() throws Exception {
            InetSocketAddress address = (InetSocketAddress)
                    bind(server(TCP).option(ChannelOption.SO_BACKLOG, 37)).localAddress();

            // For a listener, the third column is the backlog.
            String listed = Child.run("ss", "-Hltn", "src", "127.0.0.1:" + address.getPort());

            assertThat(listed.strip().split("\\s+", -1)[2]).isEqualTo("37");
        }
    }

    enum Sharing {
        NEITHER,
        FIRST,
        SECOND
    }

    abstract static class Ends {
        @RegisterExtension
        final NettyFixture fixture = new NettyFixture();

        private final Settings settings;
        private final BlockingQueue<Channel> children = new LinkedBlockingQueue<>();
        private final ChannelHandler recorder = new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                if (channel.parent() != null) {
                    children.add(channel);
                }
            }
        };

        Ends(boolean nativeCalls) {
            settings = Settings.builder()
                    .set("native", Boolean.toString(nativeCalls))
                    .build();
        }

        /** Each has a node of its own, as two processes would. */
        ServerBootstrap server(Transport transport) {
            EventLoopGroup group = fixture.group(settings);
            return new ServerBootstrap()
                    .group(group)
                    .channel(FarwireServerSocketChannel.class)
                    .localAddress(NettyFixture.anyPort(transport))
                    .childHandler(recorder);
        }

        Bootstrap client(Transport transport) {
            return new Bootstrap()
                    .group(fixture.group(settings))
                    .channelFactory(fixture.channels(transport))
                    .handler(recorder);
        }

        static Channel bind(ServerBootstrap server) throws InterruptedException {
            return server.bind().sync().channel();
        }

        static Channel connect(Bootstrap client, Channel server) throws InterruptedException {
            return client.connect(server.localAddress()).sync().channel();
        }

        Channel nextChild() throws InterruptedException {
            Channel child = children.poll(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
            assertThat(child).as("an accepted channel").isNotNull();
            return child;
        }

        /** The kernel picks a listener by a hash of the ports, so 64 peers miss one of two with a chance of 2^-63. */
        void sharePort(Transport transport, ChannelOption<Boolean> reusePort) throws InterruptedException {
            Channel first = bind(server(transport).option(reusePort, true));
            Channel second = bind(server(transport).option(reusePort, true).localAddress(first.localAddress()));
            Bootstrap clients = client(transport);
            Set<Channel> reached = new HashSet<>();
            for (int peers = 0; peers < 64 && reached.size() < 2; peers++) {
                var _ = connect(clients, first);
                Channel child = nextChild();
                assertThat(child.config().getOption(FarwireChannelOption.TRANSPORT))
                        .isEqualTo(transport);
                reached.add(child.parent());
            }
            assertThat(reached).containsExactlyInAnyOrder(first, second);
        }
    }
}
