package io.farwire.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The upgrade listener on the card. */
@RdmaTest
final class RdmaUpgradeTest {
    @AutoClose
    private final ProviderFixture rdma = ProviderFixture.rdma();

    @AutoClose
    private final ProviderFixture plain = new ProviderFixture(JdkProvider.get(), rdma.host, Transport.TCP);

    @Test
    void aPlainPeerSeesPlainTcpInBothDirections() throws IOException {
        ServerSocketChannel ours = rdma.listen();
        UpgradeTest.converseOverTcp(new Pair(plain.connect(ours.getLocalAddress()), plain.accept(ours)));

        ServerSocketChannel theirs = plain.listen();
        SocketChannel client = rdma.open();
        client.connect(theirs.getLocalAddress());
        UpgradeTest.converseOverTcp(new Pair(plain.accept(theirs), client));
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void aServerOnLoopbackTakesNoPortOnTheCard() throws IOException {
        String peers = ProviderFixture.LOOPBACK_PEERS + "," + rdma.host.getHostAddress();
        for (InetAddress host : List.of(ProviderFixture.LOOPBACK, rdma.host)) {
            var server = rdma.own(ProviderFixture.provider(peers).openServerSocketChannel())
                    .bind(new InetSocketAddress(host, 0));
            String onCard = "rdmacm://" + rdma.host.getHostAddress() + ":"
                    + server.socket().getLocalPort();
            try (Node node = Node.open()) {
                Throwable taken = catchThrowable(() -> node.listen(onCard, _ -> Handler.blocking()));
                assertThat(taken == null).as("%s", taken).isEqualTo(host.isLoopbackAddress());
            }
        }
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void aBurstOfConnectsIsUpgradedAndLeavesNoDescriptor() throws IOException {
        Burst.assertUpgradedAndFreed(rdma, 20);
    }

    @Test
    @OnlyOn(Driver.SIW)
    void iwarpStaysOnTcp() throws IOException {
        UpgradeTest.converseOverTcp(new ProviderFixture(rdma.provider, rdma.host, Transport.TCP).pair());
    }
}
