package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.contract.Contract;
import io.farwire.contract.TestTransport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Another process is killed or frozen, or the device is removed, in the middle of traffic on every transport. */
class LostPeerTest extends Contract {
    private static final List<TestTransport> HOST =
            List.of(TestTransport.SHM, TestTransport.TCP, TestTransport.TCP_WITHOUT_NATIVE_CALLS);
    private static final List<TestTransport> RDMA = List.of(TestTransport.RDMA, TestTransport.RDMACM);

    private final List<BusyConnections> victims = new ArrayList<>();
    private final List<Traffic> bystanders = new ArrayList<>();
    /** Quiet connections to the peer, which outlast a freeze. */
    private final List<Traffic> visitors = new ArrayList<>();

    @Test
    void aKilledPeerFailsWhatIsPendingWithNoHeartbeatAndOthersGoOn() throws Exception {
        kill(closing(new PeerProcess(HOST)), HOST, Code.PEER_LOST);
    }

    /** Sends from a shared buffer once it is told to, and dies as soon as that has left. */
    static final class DyingSender {
        private DyingSender() {}

        static void main(String[] address) throws Exception {
            Connection connection = TestTransport.SHM.open().connect(address[0]);
            IO.readln();
            Buffer buffer = connection.buffer(3 * LARGE);
            buffer.segment().copyFrom(payload(1, 3 * LARGE));
            connection.send(buffer);
            connection.send(payload(2, 9));
            // By the second, the loop has flushed what the first found.
            onLoop(connection, () -> 1);
            onLoop(connection, () -> 2);
            Runtime.getRuntime().halt(0);
        }
    }

    @Test
    void whatADeadPeerLeftInItsSharedBuffersIsDelivered() throws Exception {
        testTransport = TestTransport.SHM;
        serverNode = node();
        Listener listener = listen(_ -> Handler.blocking());
        Child sender = closing(Child.java(DyingSender.class, listener.address().toString()));
        Connection receiver = checked(listener.accept(DEADLINE));
        try (AutoCloseable _ = freeze(receiver)) {
            sender.stdin().close();
            sender.awaitSuccess();
        }

        expect(receiver, 1, 3 * LARGE);
        expect(receiver, 2, 9);
        assertCode(await(receiver.closed()), Code.PEER_LOST);
    }

    @Test
    void aFrozenPeerIsSilentAfterTheTimeoutAndServesAgainOnceThawed() throws Exception {
        freeze(closing(new PeerProcess(HOST)), HOST, Duration.ofSeconds(6));
    }

    @LongTest
    @Test
    void aFrozenPeerIsSilentAfterAMinuteByDefault() throws Exception {
        Duration usual = Config.defaults().get(AllSettings.IDLE_TIMEOUT);
        assertThat(usual).isEqualTo(Duration.ofMinutes(1));
        freeze(closing(new PeerProcess(HOST)), HOST, usual);
    }

    /** One process suffers both, as starting one is slow in a guest. */
    @Test
    @RdmaTest
    void aFrozenPeerIsSilentThoughItsCardStillAnswersAndAKilledOneIsLost() throws Exception {
        PeerProcess peer = closing(new PeerProcess(RDMA));
        freeze(peer, RDMA, Duration.ofSeconds(6));
        kill(peer, RDMA, Code.PEER_LOST, Code.LINK_FAILED);
    }

    @Test
    @RdmaTest
    @OnlyOn(guest = true)
    void aRemovedDeviceEndsOnlyWhatHasNoOtherPathAndTheSameNodesWorkOnceItIsBack() throws Exception {
        String[] oneCard = {
            "idle-timeout=0",
            "transports=rdma,tcp",
            "rdma.device=" + Lab.device().name()
        };
        Node server = closing(TestTransport.RDMA.open(oneCard));
        Node client = closing(TestTransport.RDMA.open(oneCard));
        Service.announceRegion(server);
        String overTcp = Service.listen(server, TestTransport.RDMA.host() + ":0")
                .address()
                .toString();
        Listener onTheDevice = Service.listen(server, TestTransport.RDMACM.anyPort());
        Traffic failingOver = Service.visit(client, TestTransport.RDMA, overTcp);
        Traffic insisting = Service.visit(client, TestTransport.RDMA, "rdma://" + overTcp);
        bystanders.add(visit(client, server, TestTransport.TCP));
        victims.add(new BusyConnections(
                client, TestTransport.RDMACM, onTheDevice.address().toString()));
        victims.forEach(BusyConnections::awaitTraffic);

        try (Fault _ = Lab.removeDevice(Lab.device())) {
            victims.forEach(victim -> victim.assertEnds(Code.LINK_FAILED, Code.PEER_LOST));
            assertCode(await(onTheDevice.closed()), Code.LINK_FAILED);
            onTheDevice.close();
            bystanders.forEach(Traffic::assertFlows);
            insisting.send(20);
            failingOver.assertFlows();
            assertThat(failingOver.connection().transport()).isEqualTo(Transport.TCP);
        }

        insisting.assertFlows();
        assertThat(insisting.connection().paths()).allMatch(path -> path.transport() == Transport.RDMA);
        Await.until("the return to RDMA", () -> failingOver.connection().transport() == Transport.RDMA);
        failingOver.assertFlows();
        Service.visit(client, TestTransport.RDMA, overTcp);
        visit(client, server, TestTransport.RDMACM);
        assertThat(warnings.take()).hasSize(4).allMatch(line -> line.contains("has lost a path, rdma on"));
    }

    private void kill(PeerProcess peer, List<TestTransport> carriers, Code... causes) throws Exception {
        startTraffic(peer, carriers, Duration.ZERO);

        peer.signal(Child.Signal.KILL);

        assertVictimsEnd("A kill", causes);
        visitors.forEach(visitor -> assertThat(visitor.awaitEnd().code()).isIn(List.of(causes)));
    }

    private void freeze(PeerProcess peer, List<TestTransport> carriers, Duration idleTimeout) throws Exception {
        startTraffic(peer, carriers, idleTimeout);

        peer.signal(Child.Signal.STOP);

        assertThat(assertVictimsEnd("A freeze", Code.PEER_SILENT))
                .allSatisfy(
                        end -> assertThat(end).hasMessageContainingAll(idleTimeout.toMillis() + " ms", "idle-timeout"));
        peer.signal(Child.Signal.CONT);
        Node later = closing(carriers.getFirst().open());
        for (TestTransport each : carriers) {
            visitors.add(Service.visit(later, each, peer.address(each)));
        }
    }

    private void startTraffic(PeerProcess peer, List<TestTransport> carriers, Duration idleTimeout) throws Exception {
        Node neighbour = closing(carriers.getFirst().open());
        Map<TestTransport, Node> nodes = new EnumMap<>(TestTransport.class);
        for (TestTransport each : carriers) {
            // Everything is slow the first time, which must not count as silence.
            visitors.add(Service.visit(neighbour, each, peer.address(each)));
            nodes.put(each, closing(each.open("idle-timeout=" + idleTimeout)));
            bystanders.add(visit(nodes.get(each), neighbour, each));
        }
        for (TestTransport each : carriers) {
            victims.add(new BusyConnections(nodes.get(each), each, peer.address(each)));
        }
        victims.forEach(BusyConnections::awaitTraffic);
    }

    private List<FarwireException> assertVictimsEnd(String fault, Code... causes) {
        long start = System.nanoTime();
        List<FarwireException> ends = new ArrayList<>();
        victims.forEach(victim -> ends.addAll(victim.assertEnds(causes)));
        System.out.printf("%s ended everything in %d ms.%n", fault, (System.nanoTime() - start) / 1_000_000);
        bystanders.forEach(Traffic::assertFlows);
        victims.clear();
        return ends;
    }

    private static Traffic visit(Node client, Node server, TestTransport over) throws Exception {
        return Service.visit(
                client, over, Service.listen(server, over.anyPort()).address().toString());
    }
}
