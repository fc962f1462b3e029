package io.farwire.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One test's event loops and bootstraps. Afterwards it checks each connection's transport, and that the loops end. */
final class NettyFixture implements AfterEachCallback {
    private final List<Transport> transports;
    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final Map<Channel, Transport> clients = new ConcurrentHashMap<>();
    private final IoHandlerFactory factory = FarwireIoHandler.newFactory();
    private boolean connects;

    NettyFixture(Transport... transports) {
        assertThat(System.getProperty(SuiteSetup.BAD_HOST))
                .as("set by SuiteSetup")
                .isNotNull();
        this.transports = List.of(transports);
    }

    static InetSocketAddress anyPort(Transport transport) {
        return new InetSocketAddress(transport == Transport.RDMA ? Lab.ipv4() : InetAddress.getLoopbackAddress(), 0);
    }

    EventLoopGroup group() {
        return groupOf(factory);
    }

    EventLoopGroup group(Settings settings) {
        return groupOf(FarwireIoHandler.newFactory(settings));
    }

    private EventLoopGroup groupOf(IoHandlerFactory handlers) {
        groups.add(new MultiThreadIoEventLoopGroup(1, handlers));
        return groups.getLast();
    }

    ServerBootstrap server(Transport transport) {
        return new ServerBootstrap()
                .group(group(), group())
                .channel(FarwireServerSocketChannel.class)
                .localAddress(anyPort(transport));
    }

    Bootstrap client(Transport transport) {
        return new Bootstrap().group(group()).channelFactory(channels(transport));
    }

    /** Makes clients that insist on {@code transport}. */
    ChannelFactory<Channel> channels(Transport transport) {
        return () -> {
            Channel channel = new FarwireSocketChannel();
            channel.config().setOption(FarwireChannelOption.TRANSPORT, transport);
            channel.config().setConnectTimeoutMillis((int) Await.DEADLINE.toMillis());
            clients.put(channel, transport);
            return channel;
        };
    }

    /** For a test in which each transport must carry a connection. */
    NettyFixture thatConnects() {
        connects = true;
        return this;
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
        return thatConnects().pairsThatMayFail();
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairsThatMayFail() {
        return transports.stream().map(this::pair).toList();
    }

    private BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(Transport transport) {
        return new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return server(transport);
            }

            @Override
            public Bootstrap newClientInstance() {
                return client(transport);
            }
        };
    }

    List<BootstrapFactory<Bootstrap>> clients() {
        return transports.stream()
                .<BootstrapFactory<Bootstrap>>map(transport -> () -> client(transport))
                .toList();
    }

    /** One will do, as it passes small and heap buffers on to Netty's default. */
    List<ByteBufAllocator> allocators() {
        return List.of(FarwireAllocator.INSTANCE);
    }

    @Override
    public void afterEach(ExtensionContext context) throws InterruptedException {
        shutDown();
        if (context.getExecutionException().isEmpty()) {
            checkTransports();
        }
    }

    void shutDown() throws InterruptedException {
        for (EventLoopGroup group : groups) {
            var _ = group.shutdownGracefully(0, 1, TimeUnit.MINUTES);
        }
        for (EventLoopGroup group : groups) {
            assertThat(group.awaitTermination(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
        }
    }

    void checkTransports() {
        clients.keySet().removeIf(channel -> channel.config().getOption(FarwireChannelOption.STATS) == null);
        clients.forEach((channel, asked) -> assertThat(channel.config().getOption(FarwireChannelOption.TRANSPORT))
                .isEqualTo(asked));
        if (connects) {
            assertThat(clients.values()).as("the transports that connected").containsAll(transports);
        }
    }
}
