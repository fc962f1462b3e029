package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.KIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.contract.Contract;
import io.farwire.contract.TestTransport;
import io.farwire.internal.node.FarwireNode;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Many connections, one after another and all at once. Each test prints its figures. */
@LongTest
class EnduranceTest extends Contract {
    private static final List<TestTransport> HOST = List.of(TestTransport.SHM, TestTransport.TCP);
    private static final List<TestTransport> RDMA = List.of(TestTransport.RDMA, TestTransport.RDMACM);
    private static final int AT_ONCE = 10;

    private final Map<TestTransport, String> addresses = new EnumMap<>(TestTransport.class);

    @Test
    void tenThousandConnectsAndClosesLeaveEverythingLevel() throws Exception {
        churn(HOST, 10_000);
    }

    @Test
    @RdmaTest
    void twoThousandConnectsAndClosesOverRdmaLeaveEverythingLevel() throws Exception {
        churn(RDMA, 2_000);
    }

    @Test
    void aHundredKillsLeaveEverythingLevel() throws Exception {
        kill(HOST, 100, 1);
    }

    /** A JVM is slow to start in a guest, so there the peers die ten to a process. */
    @Test
    @RdmaTest
    void aHundredKilledPeersOverRdmaLeaveEverythingLevel() throws Exception {
        kill(RDMA, 100, Lab.inGuest() ? 10 : 1);
    }

    @Test
    void oneListenerHoldsFiveThousandConnections() throws Exception {
        hold(TestTransport.TCP, 5_000);
    }

    /** Each takes two descriptors at each end, so the ends are in two processes. */
    @Test
    void oneListenerHoldsFiveThousandConnectionsOverSharedMemory() throws Exception {
        hold(TestTransport.SHM, 5_000);
    }

    @Test
    @RdmaTest
    void oneListenerHoldsAThousandRdmaConnectionsThatPinLittle() throws Exception {
        hold(TestTransport.RDMA, 1_000);
    }

    private void churn(List<TestTransport> carriers, int count) throws Exception {
        open(carriers);
        for (TestTransport each : carriers) {
            addresses.put(
                    each, Service.listen(serverNode, each.anyPort()).address().toString());
        }
        assertLevel(count + " connects and closes", count / AT_ONCE, round -> {
            for (Traffic traffic : connectSeveral(carriers.get(round % carriers.size()))) {
                Connection connection = traffic.connection();
                connection.executor().execute(round % 3 == 0 ? connection::abort : connection::close);
                assertCode(traffic.awaitEnd(), round % 3 == 0 ? Code.ABORTED : Code.CLOSED);
            }
            Await.until("the listener's ends to close", () -> serverNode.stats().get(Metric.CONNECTIONS) == 0);
        });
    }

    private void kill(List<TestTransport> carriers, int count, int together) throws Exception {
        open(carriers);
        assertLevel(count + " killed peers", count / together, _ -> {
            try (PeerProcess process = new PeerProcess(carriers, together)) {
                List<Traffic> streams = new ArrayList<>();
                for (int peer = 0; peer < together; peer++) {
                    for (TestTransport each : carriers) {
                        streams.add(Traffic.sending(0));
                        Service.connect(clientNode, each, process.address(each, peer), streams.getLast(), 0);
                    }
                }
                streams.forEach(stream -> stream.send(Traffic.ENDLESS));
                streams.forEach(stream -> stream.awaitReceived(10));
                process.signal(Child.Signal.KILL);
                streams.forEach(stream -> assertThat(stream.awaitEnd().code())
                        .isIn(TestTransport.causesOfALostPeer(stream.connection(), Code.PEER_LOST)));
            }
        });
    }

    private void hold(TestTransport over, int count) throws Exception {
        open(List.of(over));
        PeerProcess peer = closing(new PeerProcess(List.of(over)));
        addresses.put(over, peer.address(over));
        List<Traffic> all = new ArrayList<>(connectSeveral(over));
        Footprint before = Footprint.atRest();
        long listenerBefore = peer.pinnedKib();
        while (all.size() < count) {
            all.addAll(connectSeveral(over));
        }
        Footprint after = Footprint.atRest();

        double pinned = (double) (after.get(Footprint.PINNED) - before.get(Footprint.PINNED)) / (count - AT_ONCE);
        double pinnedAtListener = (double) (peer.pinnedKib() - listenerBefore) / (count - AT_ONCE);
        double charged = (double) clientNode.stats().get(Metric.REGISTERED_BYTES) / KIB / count;
        System.out.printf(
                "%d connections over %s: each pins %.1f KiB at the listener, and %.1f KiB here, where it is charged %.1f KiB, in %s%n",
                count, over, pinnedAtListener, pinned, charged, after);
        assertThat(List.of(pinnedAtListener, pinned))
                .allSatisfy(kib -> assertThat(kib).isBetween(over.isRdma() ? 1.0 : 0.0, 128.0));
        assertThat(charged).isBetween(pinned, 128.0);
        all.forEach(traffic -> traffic.send(1));
        all.forEach(traffic -> traffic.awaitReceived(2));
        // An answer leaves before its message is confirmed, so killing the peer now could rightly count as a loss.
        all.stream().map(Traffic::connection).forEach(each -> each.executor().execute(each::close));
        all.forEach(traffic -> assertCode(traffic.awaitEnd(), Code.CLOSED));
    }

    private void open(List<TestTransport> carriers) {
        testTransport = carriers.getFirst();
        configure("wait=sleep", "pool-idle=0");
    }

    /** Each has carried a message both ways. */
    private List<Traffic> connectSeveral(TestTransport over) {
        List<Traffic> all =
                Stream.generate(() -> Traffic.sending(1)).limit(AT_ONCE).toList();
        all.stream()
                .map(traffic -> clientNode.connectAsync(addresses.get(over), traffic, new byte[] {'0'}))
                .toList()
                .forEach(connect -> assertThat(await(connect).transport()).isEqualTo(over.transport));
        all.forEach(traffic -> traffic.awaitReceived(1));
        return all;
    }

    private interface Round {
        void run(int number) throws Exception;
    }

    /** Memory that the pools keep stays registered, so pins and registrations are only level once the nodes close. */
    private void assertLevel(String what, int rounds, Round round) throws Exception {
        Footprint cold = Footprint.atRest();
        for (int number = 0; number < Math.ceilDiv(rounds, 20); number++) {
            round.run(number);
        }
        Footprint warm = inUse();

        for (int number = 0; number < rounds; number++) {
            round.run(number);
        }

        System.out.printf(
                "Before %s: %s%nAfter: %s%n",
                what, warm, warm.without("mr", Footprint.PINNED).awaitLevel(this::inUse));
        clientNode.close();
        serverNode.close();
        System.out.printf(
                "With the nodes closed: %s%n",
                cold.without(Footprint.NATIVE, Footprint.HEAP).awaitLevel());
    }

    /** A pool keeps the addresses of its busiest moment, without their pages. */
    private Footprint inUse() throws IOException {
        return Footprint.atRest()
                .lessNative(Stream.of(clientNode, serverNode)
                        .mapToLong(node -> ((FarwireNode) node).pool().spareBytes())
                        .sum());
    }
}
