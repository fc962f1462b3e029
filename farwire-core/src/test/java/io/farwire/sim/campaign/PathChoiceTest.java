package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.Transport;
import io.farwire.faults.CheckedMix;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.sim.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which cards a connection takes, and how it shares its traffic between them. */
class PathChoiceTest {
    private static final Acceptor DEAF = _ -> (_, _) -> {};
    private static final int MIB = 1 << 20;
    private static final long CABLE = 100_000_000;

    @Test
    void aDeadFirstCardIsPassedOverWithoutWaitingForItsTimeout() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 2)) {
            two.client.card(0).cutLink();
            long start = two.sim.nanoTime();
            two.connect("", DEAF, (_, _) -> {});
            assertThat(two.cardsUp()).containsExactly("sim1");
            assertThat(Duration.ofNanos(two.sim.nanoTime() - start)).isLessThan(Duration.ofSeconds(1));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2048, 1024, 256})
    void theMtuIsSteppedDownUntilAFullPacketGetsThrough(int pathMtu) throws Exception {
        try (var two = new TwoMachines(Profile.INFINIBAND, 1)) {
            two.client.card(0).limitPathMtu(pathMtu);
            CheckedMix mix = two.startMix("");
            assertThat(two.connection.paths()).extracting(PathStats::transport).containsExactly(Transport.RDMA);
            assertThat(two.count(Metric.PATHS_NARROWED)).isOne();
            assertThat(two.warnings).isEmpty();

            two.client.card(0).breakQueuePair();
            assertThat(two.timeUntil(() -> two.count(Metric.PATHS_ADDED) == 1))
                    .as("the time to replace it")
                    .isLessThan(Duration.ofMillis(100));
            two.finish(mix);
        }
    }

    @Test
    void aQuietConnectionKeepsToOneCard() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 4)) {
            Connection connection = two.connect("", DEAF, (_, _) -> {});
            for (int second = 0; second < 100; second++) {
                assertThat(connection.trySend(new byte[100_000])).isEqualTo(SendResult.ACCEPTED);
                two.sim.runFor(Duration.ofSeconds(1));
            }
            assertThat(two.cardsUp()).containsExactly("sim0");
        }
    }

    enum Work {
        MESSAGES,
        READS,
        WRITES
    }

    @ParameterizedTest
    @EnumSource
    void twoEqualCardsCarryNearlyTwiceWhatOneDoes(Work work) throws Exception {
        assertThat(rate(work, CABLE, CABLE)).isGreaterThan(1.8 * rate(work, CABLE));
    }

    @ParameterizedTest
    @EnumSource
    void unequalCardsCarryNearlyTheirSumWhicheverIsFirst(Work work) throws Exception {
        assertThat(List.of(rate(work, CABLE, CABLE / 4), rate(work, CABLE / 4, CABLE)))
                .allMatch(rate -> rate > 0.9 * 1.25 * CABLE);
    }

    @ParameterizedTest
    @EnumSource
    void aVerySlowCardDoesNotDragTheOtherDown(Work work) throws Exception {
        assertThat(rate(work, CABLE, CABLE / 100)).isGreaterThan(0.9 * CABLE);
    }

    @ParameterizedTest
    @EnumSource
    void slowCardsAreNotTakenForSilentOnes(Work work) throws Exception {
        assertThat(rate(work, 2_000_000, 500_000)).isGreaterThan(0.9 * 2_500_000);
    }

    @Test
    void aBusyConnectionUsesEveryCard() throws Exception {
        assertThat(rate(Work.READS, CABLE, CABLE, CABLE, CABLE)).isGreaterThan(3.6 * CABLE);
    }

    @Test
    void aBondGetsAQueuePairForEachMember() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.client.machine.setTopology(new Fabric.Topology(Map.of(), Map.of("eth0", 2), Map.of()));
            CheckedMix mix = two.startMix("");
            two.sim.runFor(Duration.ofSeconds(1));
            assertThat(two.cardsUp()).containsExactly("sim0", "sim0");
            two.finish(mix);
        }
    }

    /** The bytes a virtual second of 4 MiB transfers, two at a time, once every card has joined. */
    private static double rate(Work work, long... cables) throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, cables.length, "send-queue=16 MiB")) {
            for (int card = 0; card < cables.length; card++) {
                two.client.card(card).shape(cables[card]);
            }
            two.server.node.allocateRegion(4 * MIB).announceToAll(1, 0, 4 * MIB, Access.READ, Access.WRITE);
            Connection connection = two.connect(
                    "",
                    _ -> Handler.forRequests((peer, request) -> peer.reply(request.requestId(), new byte[0])),
                    (_, _) -> {});
            RemoteRegion region = two.await(connection.lookup(1));
            Buffer buffer = two.client.node.buffer(4 * MIB);
            Supplier<CompletableFuture<?>> transfer = switch (work) {
                case MESSAGES ->
                    () -> connection
                            .requestAsync(buffer.slice(0, 4 * MIB), Duration.ofMinutes(1))
                            .thenAccept(Message::close);
                case READS -> () -> region.read(0, buffer);
                case WRITES -> () -> region.write(0, buffer);
            };
            move(two, transfer, 4);
            long start = two.sim.nanoTime();
            move(two, transfer, 16);
            buffer.close();
            assertThat(two.cardsUp()).hasSize(cables.length);
            assertThat(two.warnings).isEmpty();
            return 16.0 * 4 * MIB * 1e9 / (double) (two.sim.nanoTime() - start);
        }
    }

    private static void move(TwoMachines two, Supplier<CompletableFuture<?>> transfer, int count) {
        CompletableFuture<?> earlier = transfer.get();
        for (int started = 1; started < count; started++) {
            two.sim.runFor(Duration.ofNanos(100_000));
            CompletableFuture<?> later = transfer.get();
            two.await(earlier);
            earlier = later;
        }
        two.await(earlier);
    }
}
