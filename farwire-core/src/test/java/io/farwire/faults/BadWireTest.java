package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.contract.Contract;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Two hosts, and a cable that loses packets or falls silent. Host 1 serves. */
@WireTest
class BadWireTest extends Contract {
    private static final List<TestTransport> CARRIERS =
            List.of(TestTransport.RDMA, TestTransport.RDMACM, TestTransport.TCP);
    private static final int MESSAGES = 80;
    private static final int MOST_ROUNDS = 10;

    private final Map<TestTransport, String> addresses = new EnumMap<>(TestTransport.class);
    private final Queue<FarwireException> servedEnds = new ConcurrentLinkedQueue<>();

    @Test
    void everythingArrivesThroughLossAndDelay(Wire wire) throws Exception {
        Node node = meet(wire);
        // A last packet that is lost twice leaves its path silent for long enough to be replaced.
        warnings.allow("has lost a path");
        long droppedBefore = Lab.droppedPackets();
        try (Fault _ = Lab.netem("loss 2% delay 1ms")) {
            wire.barrier("impaired");
            // TCP hands the wire so few packets, and such large ones, that a round may lose none.
            boolean lostBothWays = false;
            for (int round = 0; round < MOST_ROUNDS && !lostBothWays; round++) {
                if (wire.host() == 2) {
                    exchangeOnEachCarrier(node);
                }
                wire.barrier("arrived" + round);
                boolean lostHere = Lab.droppedPackets() > droppedBefore;
                wire.tell("lost" + round, lostHere);
                lostBothWays = Boolean.parseBoolean(wire.hear("lost" + round)) && lostHere;
            }
            assertThat(lostBothWays).as("packets were lost in both directions").isTrue();
        }
    }

    private void exchangeOnEachCarrier(Node node) throws Exception {
        List<Traffic> streams = new ArrayList<>();
        for (TestTransport each : CARRIERS) {
            streams.add(Traffic.sending(MESSAGES));
            Service.connect(node, each, addresses.get(each), streams.getLast(), 0);
        }
        streams.forEach(stream -> stream.awaitReceived(MESSAGES));
        streams.forEach(stream -> stream.connection().close());
        streams.forEach(stream -> assertCode(stream.awaitEnd(), Code.CLOSED));
    }

    @Test
    void aSilentLinkEndsEverythingAtBothEndsAndNewConnectionsWorkOnceItIsBack(Wire wire) throws Exception {
        Node node = meet(wire, "idle-timeout=6 s");
        List<BusyConnections> victims = startTraffic(wire, node);
        // A card may give up before idle-timeout does.
        warnings.allow("has lost a path");

        try (Fault _ = Lab.netem("loss 100%")) {
            long start = System.nanoTime();
            victims.forEach(victim -> victim.assertEnds(Code.PEER_SILENT, Code.LINK_FAILED));
            Await.until("every connection to end", () -> node.stats().get(Metric.CONNECTIONS) == 0);
            System.out.printf("Silence ended everything in %d ms.%n", (System.nanoTime() - start) / 1_000_000);
            wire.barrier("ended");
        }

        wire.barrier("repaired");
        for (TestTransport each : wire.host() == 2 ? CARRIERS : List.<TestTransport>of()) {
            Service.visit(node, each, addresses.get(each)).connection().close();
        }
        wire.barrier("visited");
    }

    @Test
    void anOutageWellInsideIdleTimeoutEndsNothing(Wire wire) throws Exception {
        rideOutOutage(wire, meet(wire));
    }

    /** With a count of retries Soft-RoCE is as other cards are: its timer is stretched, here to 18 minutes. */
    @Test
    @OnlyOn(Driver.RXE)
    void probesResumeTrafficLongBeforeTheCardsTimerWould(Wire wire) throws Exception {
        rideOutOutage(wire, meet(wire, "rdma.retries=6", "idle-timeout=1 h"));
    }

    @Test
    void aReadThatTimesOutOnASilentLinkEndsSoonAndNeverLands(Wire wire) throws Exception {
        Node node = meet(wire, "revoke-timeout=1 s");
        if (wire.host() == 1) {
            // The abort is sent while the wire is cut, so this end may see only its path break.
            warnings.allow("has lost a path");
            wire.barrier("checked");
            Await.until("the end of both connections", () -> servedEnds.size() == 2);
            return;
        }
        Connection connection = Service.visit(node, TestTransport.RDMA, addresses.get(TestTransport.RDMA))
                .connection();
        RemoteRegion remote = await(connection.lookup(Service.REGION_ID));
        Buffer into = closing(node.buffer(1000));
        await(remote.read(0, into));
        into.segment().fill((byte) 1);

        try (Fault _ = Lab.netem("loss 100%")) {
            CompletableFuture<Void> read = remote.read(0, into).orTimeout(2, TimeUnit.SECONDS);
            Throwable end = await(read.handle((_, failure) -> failure));
            assertThat(end).isInstanceOf(TimeoutException.class);
            assertEnds(connection, Code.TIMED_OUT);
        }

        // A whole new connection takes longer than the card would have needed to send the READ again.
        Service.visit(node, TestTransport.RDMA, addresses.get(TestTransport.RDMA));
        assertThat(into.segment().toArray(ValueLayout.JAVA_BYTE)).containsOnly(1);
        wire.barrier("checked");
    }

    private void rideOutOutage(Wire wire, Node node) throws Exception {
        // Whichever path comes back last may be given up and replaced.
        warnings.allow("has lost a path");
        List<Traffic> streams = new ArrayList<>();
        for (TestTransport each : wire.host() == 2 ? CARRIERS : List.<TestTransport>of()) {
            streams.add(Service.visit(node, each, addresses.get(each)));
        }
        wire.barrier("connected");
        try (Fault _ = Lab.netem("loss 100%")) {
            wire.barrier("cut");
            streams.forEach(stream -> stream.send(1));
            Thread.sleep(Duration.ofSeconds(4));
        }
        wire.barrier("repaired");
        streams.forEach(Traffic::assertFlows);
        assertThat(servedEnds).isEmpty();
        wire.barrier("flowing");
    }

    /** The start of the silent-link test, which has once lost a connection on siw while the machine was overloaded. */
    @RepeatedTest(200)
    @LongTest
    @OnlyOn(Driver.SIW)
    void busyConnectionsLastWhileTheWireIsSound(Wire wire) throws Exception {
        startTraffic(wire, meet(wire, "idle-timeout=6 s"));
        assertThat(servedEnds).isEmpty();
        wire.barrier("checked");
    }

    private List<BusyConnections> startTraffic(Wire wire, Node node) throws Exception {
        List<BusyConnections> victims = new ArrayList<>();
        for (TestTransport each : wire.host() == 2 ? CARRIERS : List.<TestTransport>of()) {
            victims.add(new BusyConnections(node, each, addresses.get(each)));
        }
        victims.forEach(BusyConnections::awaitTraffic);
        awaitBothBusy(wire);
        return victims;
    }

    /** A connection that ends too soon tells host 2 only that it broke. Host 1 may know why. */
    private void awaitBothBusy(Wire wire) {
        try {
            wire.barrier("busy");
        } catch (AssertionError otherHostFailed) {
            throw new AssertionError("Connections ended here, in this order: " + servedEnds, otherHostFailed);
        }
    }

    private Node meet(Wire wire, String... settings) throws FarwireException {
        Node node = closing(TestTransport.RDMA.open(settings));
        Service.announceRegion(node);
        for (TestTransport each : CARRIERS) {
            if (wire.host() == 1) {
                wire.tell(
                        each.name(),
                        Service.listen(node, each.address(TestTransport.RDMA.host(), 0), servedEnds::add)
                                .address());
            } else {
                addresses.put(each, wire.hear(each.name()));
            }
        }
        return node;
    }
}
