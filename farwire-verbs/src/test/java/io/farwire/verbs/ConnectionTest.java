package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
class ConnectionTest {
    private static Lab.Device device;

    @BeforeAll
    static void findDevice() {
        device = Lab.device();
    }

    @Test
    void bothEndsLearnEachOthersAddressAndPrivateData() throws InterruptedException {
        for (InetAddress address : List.of(device.ipv4(), device.ipv6())) {
            try (Link link = new Link(device, address)) {
                link.clientId.setTypeOfService(32);
                link.clientId.setAckTimeout(16);
                CmEvent request = link.request(new byte[] {1, 2, 3});
                assertThat(request.listener()).isSameAs(link.listener);
                assertThat(request.privateData()).startsWith(1, 2, 3);
                assertThat(request.initiatorDepth()).isEqualTo(1);
                assertThat(request.id().deviceName()).isEqualTo(device.name());
                assertThat(request.id().devicePort()).isEqualTo(1);

                assertThat(link.accept(new byte[] {4, 5}).privateData()).startsWith(4, 5);
                assertThat(link.clientId.remoteAddress()).isEqualTo(link.listener.localAddress());
                assertThat(link.serverId.remoteAddress().getAddress()).isEqualTo(address);
                link.assertCarriesAMessage();
            }
        }
    }

    @Test
    void aRejectionCarriesItsReason() throws InterruptedException {
        try (Link link = Link.listening(device)) {
            link.request(Link.NO_DATA).id().reject(new byte[] {9, 8});
            assertThat(Link.expect(link.clientEvents, CmEvent.Type.REJECTED).privateData())
                    .startsWith(9, 8);
        }
    }

    @Test
    void aPortWithNoListenerRefuses() throws InterruptedException {
        try (Link link = Link.listening(device)) {
            InetSocketAddress vacant = link.listener.localAddress();
            link.listener.close();
            link.resolve(vacant);
            if (device.driver() == Driver.SIW) {
                assertThatExceptionOfType(VerbsException.class)
                        .isThrownBy(() -> link.clientId.connect(link.client.pair, CmParameters.DEFAULT, Link.NO_DATA))
                        .satisfies(e -> assertThat(e.errno()).isEqualTo(Errno.ECONNREFUSED));
            } else {
                link.clientId.connect(link.client.pair, CmParameters.DEFAULT, Link.NO_DATA);
                Link.expect(link.clientEvents, CmEvent.Type.REJECTED);
            }
        }
    }

    @Test
    void aDisconnectReachesBothEndsAndFlushesThem() throws InterruptedException {
        try (Link link = Link.connected(device)) {
            link.serverId.notifyEstablished();
            link.assertCarriesAMessage();
            link.client.postReceive(1, 0, 8);
            link.server.postReceive(2, 0, 8);

            link.clientId.disconnect();
            Link.expect(link.serverEvents, CmEvent.Type.DISCONNECTED);
            link.serverId.disconnect();
            Link.expect(link.clientEvents, CmEvent.Type.DISCONNECTED);
            link.clientId.disconnect();

            assertThat(link.client.next().status(0)).isEqualTo(CompletionStatus.WR_FLUSH_ERR);
            assertThat(link.server.next().status(0)).isEqualTo(CompletionStatus.WR_FLUSH_ERR);
        }
    }

    @Test
    void aMigratedIdOutlivesItsFirstChannel() throws InterruptedException {
        try (Link link = Link.listening(device);
                CmChannel worker = CmChannel.open()) {
            link.request(Link.NO_DATA).id().migrateTo(worker);
            link.serverEvents.close();
            link.serverId.accept(link.server.pair, CmParameters.DEFAULT, Link.NO_DATA);

            Link.expect(link.clientEvents, CmEvent.Type.ESTABLISHED);
            assertThat(Link.expect(worker, CmEvent.Type.ESTABLISHED).id()).isSameAs(link.serverId);
            link.assertCarriesAMessage();
        }
    }

    @Test
    @OnlyOn(Driver.SIW)
    void aLocalPortThatTcpHasFailsTheConnectAndNamesTheFix() throws Exception {
        try (Link link = Link.listening(device);
                ServerSocket rival = new ServerSocket()) {
            link.resolve(link.listener.localAddress());
            // An earlier connection of the driver's may still linger on that port.
            rival.setReuseAddress(true);
            rival.bind(link.clientId.localAddress());

            assertThatExceptionOfType(VerbsException.class)
                    .isThrownBy(() -> link.clientId.connect(link.client.pair, CmParameters.DEFAULT, Link.NO_DATA))
                    .withMessageContainingAll("rdma_connect", "EADDRINUSE", "with a new id");
        }
    }

    @Test
    void aTakenPortNamesTheCallTheErrnoAndTheFix() {
        try (Link link = Link.listening(device)) {
            assertThatExceptionOfType(VerbsException.class)
                    .isThrownBy(() -> link.clientId.bind(link.listener.localAddress()))
                    .withMessageContainingAll("rdma_bind_addr", "EADDRINUSE", "Choose another")
                    .satisfies(e -> assertThat(e.errno()).isEqualTo(Errno.EADDRINUSE));
        }
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void queuePairsConnectByHand() throws InterruptedException {
        try (Link link = Link.listening(device)) {
            PortAttributes port = link.client.device.port(1);
            List<GidEntry> gids = link.client.device.gids(1);
            GidEntry gid = gids.stream()
                    .filter(entry -> entry.gid().toInetAddress().equals(device.ipv4()))
                    .findFirst()
                    .orElse(gids.getFirst());
            link.client.pair.connect(path(link.server, 5, 0xffffff, port, gid));
            link.server.pair.connect(path(link.client, 0xffffff, 5, port, gid));
            link.assertCarriesAMessage();
        }
    }

    private static QueuePairPath path(End peer, int remotePsn, int localPsn, PortAttributes port, GidEntry gid) {
        return new QueuePairPath(peer.pair.number(), remotePsn, localPsn)
                .lid(port.lid())
                .gid(gid.gid(), gid.index())
                .mtu(port.activeMtu())
                .hopLimit(8)
                .trafficClass(32)
                .serviceLevel(0)
                .readDepth(4, 4)
                .ackTimeout(16)
                .retries(5)
                .rnrRetries(0)
                .rnrTimer(1);
    }
}
