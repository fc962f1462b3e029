package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.farwire.Acceptor;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Transport;
import io.farwire.faults.CheckedMix;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.testkit.Authority;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a connection does when its paths fail, and how soon, in virtual time. */
class FailoverTest {
    private static final Acceptor ECHO =
            _ -> Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment()));
    private static final Handler DEAF = (_, _) -> {};

    private static Duration timeToAnswer(TwoMachines two) {
        CompletableFuture<Message> reply = two.connection.requestAsync(new byte[64], Duration.ofMinutes(4));
        Duration time = two.timeUntil(reply::isDone);
        reply.join().close();
        return time;
    }

    @ParameterizedTest
    @EnumSource
    void aReportedFailureMovesTrafficToTcpWithin100MsAndItReturnsWithTheCard(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            CheckedMix mix = two.startMix("");
            two.client.card(0).removeDevice();
            assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(100));
            two.sim.runUntil(mix.hasMovedOn());
            assertThat(two.connection.transport()).isEqualTo(Transport.TCP);
            assertThat(two.warnings)
                    .hasSize(2)
                    .allMatch(line -> line.contains("lost a path, rdma on sim0, and goes on over TCP"));

            two.client.card(0).heal();
            two.sim.runUntil(() -> two.connection.transport() == Transport.RDMA);
            two.sim.runUntil(mix.hasMovedOn());
            assertThat(two.connection.paths())
                    .extracting(PathStats::transport, PathStats::isUp)
                    .containsExactly(tuple(Transport.RDMA, true), tuple(Transport.TCP, true));
            assertThat(List.of(two.count(Metric.PATHS_FAILED), two.count(Metric.PATHS_ADDED)))
                    .containsExactly(1L, 1L);
            two.finish(mix);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSilentCardIsLeftWithinASecond(Profile profile) throws Exception {
        for (Consumer<SimHost> cut : List.<Consumer<SimHost>>of(SimHost::cutLink, SimHost::cutOutbound)) {
            try (var two = new TwoMachines(profile, 1)) {
                CheckedMix mix = two.startMix("");
                cut.accept(two.server.card(0));
                assertThat(timeToAnswer(two)).isLessThan(Duration.ofSeconds(1));
                assertThat(two.connection.transport()).isEqualTo(Transport.TCP);
                two.finish(mix);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "CHELSIO"})
    void anEncryptedConnectionOutlivesCutsAndResets(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1, "trusted-fabric=false")) {
            CheckedMix mix = two.startMix("");
            assertThat(two.connection.security().isEncrypted()).isTrue();
            for (int cut = 0; cut < 4; cut++) {
                two.sim.runUntil(() -> !two.cardsUp().isEmpty());
                two.sim.runUntil(mix.hasMovedOn());
                two.client.card(0).breakQueuePair();
                two.sim.runFor(Duration.ofMillis(3));
                two.sockets.reset(two.client.address());
                two.sim.runUntil(mix.hasMovedOn());
            }
            assertThat(two.count(Metric.PATHS_FAILED)).isGreaterThanOrEqualTo(8);
            two.finish(mix);
        }
    }

    @Test
    void certificatesCrossTheSmallestQueuePairAndGuardLaterPaths() throws Exception {
        try (var authority = new Authority("ours")) {
            String[] tls = authority.issue("192.0.2.1", "rsa:4096", 1).settings();
            for (String scheme : List.of("rdmacm://", "")) {
                try (var two = new TwoMachines(
                        Profile.CONNECTX, 1, tls[0], tls[1], tls[2], "rdma.buffer-size=1k", "rdma.credits=1")) {
                    assertThat(two.connect(scheme, ECHO, DEAF).security().peerCertificates())
                            .hasSize(1);
                    if (scheme.isEmpty()) {
                        two.client.card(0).breakQueuePair();
                    }
                    assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(100));
                }
            }
        }
    }

    @Test
    void aConnectionThatInsistsOnRdmaMovesToAnotherCardWithin100Ms() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 2)) {
            two.connect("rdma://", ECHO, DEAF);
            assertThat(two.cardsUp()).containsExactly("sim0");
            two.client.card(0).removeDevice();
            assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(100));
            assertThat(two.cardsUp()).containsExactly("sim1");
            assertThat(two.connection.paths()).allMatch(path -> path.transport() == Transport.RDMA);
        }
    }

    @Test
    void withNoOtherCardItWaitsForIdleTimeoutAndThenNamesTheCause() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            CompletableFuture<FarwireException> end =
                    two.connect("rdma://", ECHO, DEAF).closed();
            two.client.card(0).removeDevice();
            assertThat(two.timeUntil(end::isDone)).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(61));
            assertThat(end.join())
                    .returns(Code.LINK_FAILED, FarwireException::code)
                    .hasMessageContainingAll("idle-timeout", "sim0");
        }
    }

    @Test
    void aQuietConnectionFindsASilentCardByItsHeartbeatsAndTakesItBackHoursLater() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.connect("", ECHO, DEAF);
            two.sim.runFor(Duration.ofSeconds(10));
            two.server.card(0).cutLink();
            assertThat(two.timeUntil(() -> two.connection.transport() == Transport.TCP))
                    .isLessThan(Duration.ofSeconds(5));
            two.server.card(0).takePortDown();
            two.sim.runFor(Duration.ofHours(2));
            two.server.card(0).heal();
            assertThat(two.timeUntil(() -> two.connection.transport() == Transport.RDMA))
                    .isLessThan(Duration.ofSeconds(8));
            assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(10));
        }
    }

    @Test
    void aConnectionThatBeganOnTcpIsWarnedOfAndMovesToRdma() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.client.card(0).takePortDown();
            CheckedMix mix = two.startMix("");
            assertThat(two.connection.transport()).isEqualTo(Transport.TCP);
            assertThat(two.warnings)
                    .hasSize(2)
                    .allMatch(line -> line.contains("is on TCP") && line.contains("is down"));
            two.client.card(0).heal();
            two.sim.runUntil(() -> two.connection.transport() == Transport.RDMA);
            two.sim.runUntil(mix.hasMovedOn());
            two.finish(mix);
        }
    }

    @Test
    void aCardThatIsAddedLaterIsFound() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.server.card(0).removeDevice();
            assertThat(two.connect("", ECHO, DEAF).transport()).isEqualTo(Transport.TCP);
            two.sim.runFor(Duration.ofMinutes(10));
            two.server.card(0).heal();
            assertThat(two.timeUntil(() -> two.connection.transport() == Transport.RDMA))
                    .isLessThan(Duration.ofSeconds(61));
            assertThat(two.warnings).isEmpty();
        }
    }

    @Test
    void aFruitlessSearchForMoreCardsDoesNotDelayTheNextReplacement() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            CheckedMix mix = two.startMix("rdma://");
            for (int failure = 1; failure <= 2; failure++) {
                two.sim.runFor(Duration.ofSeconds(1));
                two.client.card(0).breakQueuePair();
                long added = failure;
                assertThat(two.timeUntil(() -> two.count(Metric.PATHS_ADDED) == added))
                        .isLessThan(Duration.ofMillis(200));
            }
            two.finish(mix);
        }
    }

    @Test
    void aFlappingCardIsTakenBackLessAndLessOften() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.connect("", ECHO, DEAF);
            for (int flap = 0; flap < 600; flap++) {
                two.client.card(0).breakQueuePair();
                two.sim.runFor(Duration.ofMillis(100));
            }
            assertThat(two.count(Metric.PATHS_ADDED)).isBetween(8L, 18L);
            assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(100));
        }
    }

    @Test
    void aSilentSecondCardHoldsLargeMessagesUpForLessThanASecond() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 2)) {
            two.connect(
                    "",
                    _ -> Handler.forRequests((peer, request) -> peer.reply(request.requestId(), new byte[0])),
                    DEAF);
            Runnable sendMany = () -> {
                for (int sent = 0; sent < 40; sent++) {
                    two.await(two.connection.requestAsync(new byte[300_000], Duration.ofMinutes(1)))
                            .close();
                }
            };
            sendMany.run();
            two.sim.runFor(Duration.ofSeconds(1));
            assertThat(two.cardsUp()).containsExactly("sim0", "sim1");

            two.client.card(1).cutLink();
            long start = two.sim.nanoTime();
            sendMany.run();
            assertThat(Duration.ofNanos(two.sim.nanoTime() - start)).isLessThan(Duration.ofSeconds(1));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "CHELSIO"})
    void aPausedPeerCostsNoPath(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, profile == Profile.CHELSIO ? 1 : 2)) {
            CheckedMix mix = two.startMix("");
            two.sim.freeze(two.server.loop.eventLoop(), Duration.ofSeconds(20));
            two.sim.runFor(Duration.ofSeconds(20));
            two.sim.runUntil(mix.hasMovedOn());
            assertThat(two.warnings).isEmpty();
            two.finish(mix);
        }
    }

    @Test
    void aResetOfTheSocketEndsNothingAndItIsReplaced() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            CheckedMix mix = two.startMix("");
            two.sockets.reset(two.client.address());
            two.sim.runUntil(() -> two.count(Metric.PATHS_ADDED) == 1);
            assertThat(two.cardsUp()).containsExactly("sim0");

            two.client.card(0).removeDevice();
            two.sim.runUntil(mix.hasMovedOn());
            two.sockets.reset(two.server.address());
            two.sim.runUntil(mix.hasMovedOn());
            assertThat(two.connection.transport()).isEqualTo(Transport.TCP);
            two.finish(mix);
        }
    }

    @Test
    void withNoPathLeftTheClientDialsUntilItGetsThrough() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.connect("", ECHO, DEAF);
            two.sim.runFor(Duration.ofSeconds(5));
            two.sockets.reset(two.client.address());
            two.sim.runUntil(() -> two.warnings.size() == 2);
            two.sockets.cut(two.client.address());
            two.client.card(0).removeDevice();
            two.sim.after(Duration.ofSeconds(40), () -> two.sockets.restore(two.client.address()));
            assertThat(timeToAnswer(two)).isBetween(Duration.ofSeconds(40), Duration.ofSeconds(48));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPeerThatDiesIsNoticedAtOnce(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            CompletableFuture<FarwireException> end =
                    two.connect("", ECHO, DEAF).closed();
            two.sim.runFor(Duration.ofSeconds(1));
            two.server.card(0).kill();
            two.sockets.kill(two.server.address());
            assertThat(two.timeUntil(end::isDone)).isLessThan(Duration.ofMillis(10));
            assertThat(end.join().code()).isEqualTo(Code.PEER_LOST);
        }
    }

    @Test
    void aClientThatDiesWithInputUnreadIsNoticedInTwoSeconds() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.connect("", ECHO, DEAF);
            two.sim.freeze(two.client.loop.eventLoop(), Duration.ofSeconds(30));
            two.sim.runFor(Duration.ofSeconds(10));
            two.client.card(0).kill();
            two.sockets.reset(two.client.address());
            assertThat(two.timeUntil(() -> two.server.node.stats().get(Metric.CONNECTIONS) == 0))
                    .isBetween(Duration.ofSeconds(2), Duration.ofMillis(2500));
        }
    }

    @Test
    void aStrangerAndAReplayedJoinAreBothRefused() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            List<byte[]> joins = new ArrayList<>();
            two.sockets.overhear((tag, body) -> {
                if (tag == Frames.RESUME) {
                    joins.add(body);
                }
            });
            two.connect("", ECHO, DEAF);
            two.sim.runFor(Duration.ofMillis(1));
            two.sockets.reset(two.client.address());
            two.sim.runUntil(() -> two.count(Metric.PATHS_ADDED) == 1);
            byte[] replayed = joins.getFirst();
            byte[] unknown = replayed.clone();
            unknown[0] ^= 1;
            byte[] renumbered = replayed.clone();
            renumbered[16]++;

            assertThat(answersTo(two, unknown)).containsExactly(Hello.TAG, Frames.REFUSAL);
            assertThat(answersTo(two, renumbered)).containsExactly(Hello.TAG, Frames.REFUSAL);
            assertThat(answersTo(two, replayed)).containsExactly(Hello.TAG);
            assertThat(two.server.node.stats().get(Metric.PATHS_ADDED)).isOne();
            assertThat(timeToAnswer(two)).isLessThan(Duration.ofMillis(10));
        }
    }

    /** Dials the listener, asks to join, and returns what comes back before it is hung up on. */
    private static List<Integer> answersTo(TwoMachines two, byte[] join) throws FarwireException {
        List<Integer> tags = new ArrayList<>();
        CompletableFuture<FarwireException> hungUp = new CompletableFuture<>();
        EventLoop loop = two.sim.newLoop();
        Link link = two.sockets
                .at(two.client.address())
                .dial(
                        new LinkContext(loop, Hello.of(Config.defaults(), Set.of(Transport.TCP)), new Counters()),
                        new InetSocketAddress(
                                two.server.address(), two.listener.address().port()),
                        new Link.Receiver() {
                            @Override
                            public void onFrame(int tag, MemorySegment memory, long offset, int length) {
                                tags.add(tag);
                            }

                            @Override
                            public void onSpace() {}

                            @Override
                            public void onBroken(FarwireException cause) {
                                hungUp.complete(cause);
                            }
                        });
        link.send(Frames.RESUME, join);
        two.await(hungUp);
        link.close();
        loop.close();
        return tags;
    }

    @Test
    void whatAStalePathStillCarriesNeverLands() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 2)) {
            CheckedMix mix = two.startMix("");
            for (int cut = 0; cut < 12; cut++) {
                two.sim.runUntil(() -> !two.cardsUp().isEmpty());
                two.sim.runFor(Duration.ofMillis(7));
                (cut % 2 == 0 ? two.client : two.server).machine.cards().forEach(SimHost::breakQueuePair);
                two.sim.runUntil(mix.hasMovedOn());
            }
            assertThat(two.count(Metric.PATHS_FAILED)).isGreaterThanOrEqualTo(12);
            two.finish(mix);
        }
    }

    @Test
    void eachChangeIsAFlightRecorderEvent(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("paths.jfr");
        try (var recording = new jdk.jfr.Recording();
                var two = new TwoMachines(Profile.CONNECTX, 1)) {
            recording.enable("io.farwire.PathChange");
            recording.start();
            two.connect("", ECHO, DEAF);
            two.sim.runFor(Duration.ofMillis(1));
            two.client.card(0).breakQueuePair();
            two.sim.runFor(Duration.ofSeconds(1));
            recording.dump(file);
        }
        assertThat(jdk.jfr.consumer.RecordingFile.readAllEvents(file))
                .filteredOn(event -> event.getEventType().getName().equals("io.farwire.PathChange")
                        && event.getString("peer").startsWith("/192.0.2.1:"))
                .extracting(
                        event -> event.getString("device"),
                        event -> event.getBoolean("up"),
                        event -> event.getString("detail").contains("stopped the queue pair"))
                .containsExactly(tuple("sim0", false, true), tuple("sim0", true, false));
    }
}
