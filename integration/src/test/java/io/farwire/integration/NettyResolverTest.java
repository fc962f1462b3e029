package io.farwire.integration;

import static io.farwire.integration.MockDnsServer.LOOPBACK;
import static io.farwire.integration.MockDnsServer.TRUNCATED_NAME;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.netty.FarwireIoHandler;
import io.farwire.testkit.Await;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.ResolvedAddressTypes;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Netty's DNS resolver on a Farwire loop. */
class NettyResolverTest {
    @AutoClose
    private final MockDnsServer dns = new MockDnsServer();

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, FarwireIoHandler.newFactory());

    NettyResolverTest() throws IOException {}

    @AfterEach
    void shutDown() throws Exception {
        group.shutdownGracefully(0, 1, SECONDS).get(Await.DEADLINE.toSeconds(), SECONDS);
    }

    private InetAddress resolve(String name) throws Exception {
        try (DnsNameResolver resolver = new DnsNameResolverBuilder(group.next())
                .datagramChannelType(NioDatagramChannel.class)
                .socketChannelType(NioSocketChannel.class)
                // Netty's default is the system's name servers, or public ones.
                .nameServerProvider(new SingletonDnsServerAddressStreamProvider(dns.address()))
                .searchDomains(List.of())
                .localAddress(new InetSocketAddress(LOOPBACK, 0))
                .resolvedAddressTypes(ResolvedAddressTypes.IPV4_ONLY)
                .queryTimeoutMillis(Await.DEADLINE.toMillis())
                .build()) {
            return resolver.resolve(name).get(Await.DEADLINE.toSeconds(), SECONDS);
        }
    }

    @Test
    void aNameIsResolvedOverUdp() throws Exception {
        assertThat(resolve("store.farwire.test")).isEqualTo(LOOPBACK);
        assertThat(dns.questions()).containsExactly("udp store.farwire.test");
    }

    @Test
    void aTruncatedAnswerIsAskedForAgainOverTcp() throws Exception {
        assertThat(resolve(TRUNCATED_NAME)).isEqualTo(LOOPBACK);
        assertThat(dns.questions()).containsExactly("udp " + TRUNCATED_NAME, "tcp " + TRUNCATED_NAME);
    }
}
