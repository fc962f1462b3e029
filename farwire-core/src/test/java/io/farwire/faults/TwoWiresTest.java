package io.farwire.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.PathStats;
import io.farwire.RemoteRegion;
import io.farwire.Transport;
import io.farwire.contract.LoggedWarnings;
import io.farwire.contract.Outcomes;
import io.farwire.contract.Payloads;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Two hosts, joined by two wires. Host 1 serves, and host 2 shapes and cuts. */
@WireTest
class TwoWiresTest {
    private static final int TRANSFER_BYTES = 2 * Payloads.MIB;

    @AutoClose
    private final LoggedWarnings warnings = new LoggedWarnings();

    /** What one host does while the other serves. */
    private interface Trial {
        void run(Node node, String address) throws Exception;
    }

    private void onTwoWires(Wire wire, Trial trial, String... settings) throws Exception {
        List<FarwireException> servedEnds = new CopyOnWriteArrayList<>();
        try (Fault _ = Lab.secondWire();
                Node node = TestTransport.RDMA.open(settings)) {
            if (wire.host() == 1) {
                node.allocateRegion(TRANSFER_BYTES).announceToAll(1, 0, TRANSFER_BYTES, Access.WRITE);
                wire.tell(
                        "port",
                        node.listen("0.0.0.0:0", CheckedMix.serve(node, servedEnds::add))
                                .address()
                                .port());
            } else {
                trial.run(node, Lab.peerIpv4().getHostAddress() + ":" + wire.hear("port"));
            }
            wire.barrier("done");
        } catch (AssertionError failure) {
            // A connection that ends too soon tells host 2 only that it broke. Host 1 may know why.
            throw new AssertionError(
                    "Served connections ended with %s, after %s".formatted(servedEnds, warnings.take()), failure);
        }
    }

    @Test
    @OnlyOn(Driver.RXE)
    void aCheckedMixOutlivesEachKindOfCut(Wire wire) throws Exception {
        surviveCuts(wire, 3);
    }

    @Test
    @LongTest
    void andFiftyOfThem(Wire wire) throws Exception {
        surviveCuts(wire, 50);
    }

    private void surviveCuts(Wire wire, int cuts) throws Exception {
        Map<String, Long> before = Lab.resources();
        List<Function<Lab.Device, Fault>> kinds =
                List.of(Lab::removeDevice, device -> Lab.netem(device, "loss 100%"), Lab::linkDown);
        // The pauses between tries follow idle-timeout, and reach 3 s here.
        onTwoWires(
                wire,
                (node, address) -> {
                    List<Lab.Device> devices = Lab.devices();
                    CheckedMix mix = new CheckedMix(node);
                    Connection connection = node.connect(address, mix.handler());
                    mix.start(connection);
                    for (int cut = 0; cut < cuts; cut++) {
                        Await.until("both cards", () -> cardsUp(connection).size() == 2);
                        Lab.Device victim = devices.get(cut % 2);
                        try (Fault _ = kinds.get(cut % kinds.size()).apply(victim)) {
                            Await.until(
                                    "the cut to be noticed",
                                    () -> !cardsUp(connection).contains(victim.name()));
                            Await.until("traffic to go on", mix.hasMovedOn()::getAsBoolean);
                        }
                    }
                    Await.until("both cards", () -> cardsUp(connection).size() == 2);
                    Await.until("the mix to end", mix.stop()::getAsBoolean);
                    assertThat(connection.transport()).isEqualTo(Transport.RDMA);
                    assertThat(connection.stats().get(Metric.PATHS_FAILED)).isGreaterThanOrEqualTo(cuts);
                    connection.close();
                    assertThat(connection.closed().join().code()).isEqualTo(FarwireException.Code.CLOSED);
                },
                "idle-timeout=24 s",
                "upgrade-timeout=2 s",
                "rdma.max-transfer=256 KiB");
        Await.until(
                "every resource of the cards to be freed", () -> Lab.resources().equals(before));
        assertThat(warnings.take()).isNotEmpty().allMatch(line -> line.contains("has lost a path"));
        // Once its link has been down, a Soft-RoCE device no longer serves the connection manager.
        Lab.removeDevice(Lab.device()).close();
    }

    private static List<String> cardsUp(Connection connection) {
        assertThat(connection.closed().getNow(null)).as("the connection's end").isNull();
        return connection.paths().stream()
                .filter(PathStats::isUp)
                .flatMap(path -> path.device().stream())
                .toList();
    }

    /** The wires are far slower than the emulator, so they alone set the rates. */
    @Test
    @LongTest
    void oneConnectionFillsBothWiresWhetherOrNotTheyAreEqual(Wire wire) throws Exception {
        onTwoWires(wire, (node, address) -> {
            double one;
            try (Node confined =
                    TestTransport.RDMA.open("rdma.device=" + Lab.device().name())) {
                one = rate(confined, address, 1, 16, 16);
            }
            double equal = rate(node, address, 2, 16, 16) / one;
            double unequal = rate(node, address, 2, 16, 4) / (1.25 * one);
            System.out.printf("Equal wires: %.2f times one wire. Four to one: %.2f of their sum.%n", equal, unequal);
            assertThat(equal).isGreaterThanOrEqualTo(1.8);
            assertThat(unequal).isGreaterThanOrEqualTo(0.9);
        });
    }

    /** The bytes a second of WRITEs, two at a time. */
    private static double rate(Node node, String address, int cards, int firstMegabits, int secondMegabits)
            throws Exception {
        String shaping = "rate %dmbit";
        try (Fault _ = Lab.netem(Lab.devices().getFirst(), shaping.formatted(firstMegabits));
                Fault _ = Lab.netem(Lab.devices().getLast(), shaping.formatted(secondMegabits));
                Connection connection = node.connect(address, (_, _) -> {});
                Buffer buffer = node.buffer(TRANSFER_BYTES)) {
            RemoteRegion region = Outcomes.await(connection.lookup(1));
            Await.until("every card", () -> {
                write(region, buffer, 2);
                return cardsUp(connection).size() == cards;
            });
            write(region, buffer, 2);
            long start = System.nanoTime();
            write(region, buffer, 12);
            assertThat(connection.stats().get(Metric.PATHS_FAILED)).isZero();
            return 12e9 * TRANSFER_BYTES / (double) (System.nanoTime() - start);
        }
    }

    private static void write(RemoteRegion region, Buffer buffer, int count) {
        CompletableFuture<Void> earlier = region.write(0, buffer);
        for (int started = 1; started < count; started++) {
            CompletableFuture<Void> later = region.write(0, buffer);
            Outcomes.await(earlier);
            earlier = later;
        }
        Outcomes.await(earlier);
    }
}
