package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.RemoteWindow.READ;
import static io.farwire.internal.transport.RemoteWindow.WRITE;
import static io.farwire.internal.transport.rdma.RdmaContract.DEFAULTS;
import static io.farwire.internal.transport.rdma.SimulatedFabric.host;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Fallback.Reason;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.internal.transport.rdma.connect.CmFailures;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import io.farwire.verbs.Errno;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded runs on the simulated card. Closing a world checks for leaks, and for anything a real card would punish. */
class FaultTest {
    private static final int SEEDS = Integer.getInteger("seeds", 40);

    static Config anySettings(RandomGenerator random) {
        return DEFAULTS.with(AllSettings.RDMA_CREDITS, random.nextBoolean() ? 1 : random.nextInt(1, 100))
                .with(AllSettings.RDMA_BUFFER_SIZE, random.nextInt(1024, 5000))
                .with(AllSettings.RDMA_SEND_QUEUE_DEPTH, random.nextBoolean() ? 4 : random.nextInt(4, 200))
                .with(AllSettings.RDMA_INLINE_SIZE, random.nextInt(300))
                .with(AllSettings.RDMA_READ_DEPTH, random.nextInt(1, 20))
                .with(AllSettings.RDMA_MAX_TRANSFER, random.nextInt(4096, 30_000))
                .with(AllSettings.RDMA_PACKING, random.nextInt(4) > 0);
    }

    static Pair connectAnyhow(SimulatedFabric testFabric, TestNode client, TestNode server) {
        return testFabric.random().nextBoolean()
                ? testFabric.connect(client, testFabric.listen(server))
                : testFabric.finish(testFabric.beginUpgrade(client, server));
    }

    @ParameterizedTest
    @EnumSource
    void withAnySettingsFramesAndTransfersAllArriveAndThenTheLinkFallsSilent(Profile profile) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                TestNode client = testFabric.newSide(anySettings(testFabric.random()));
                Pair pair = connectAnyhow(testFabric, client, testFabric.newSide(anySettings(testFabric.random())));
                testFabric.flood(pair, 40);
                TestWindow remote = TestWindow.random(testFabric, pair.server(), 60_000)
                        .expose(testFabric, pair.client(), READ | WRITE);
                TestWindow local = TestWindow.random(testFabric, pair.client(), 60_000);
                RecordedTransfer move =
                        RecordedTransfer.of(testFabric, seed % 2 == 0 ? Kind.READ : Kind.WRITE, remote, local);
                pair.client().start(move);
                testFabric.flood(pair, 40);
                pair.server().send(60, () -> 900);
                testFabric.runUntil("the rest", () -> move.completions == 1 && pair.client().received == 141);
                assertThat(local.segment().mismatch(remote.segment())).isEqualTo(-1);
                remote.withdraw(testFabric);

                testFabric.settle();
                long requests = pair.client().count(Metric.WORK_REQUESTS);
                testFabric.settle();
                assertThat(pair.client().count(Metric.WORK_REQUESTS)).isEqualTo(requests);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFaultInMidTrafficBreaksTheLinkWithACauseAndANewOneWorks(Profile profile) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                RandomGenerator random = testFabric.random();
                // Soft-RoCE would retry for ever, and leave it to the heartbeats and the TCP socket above the link.
                Optional<Integer> retries = profile == Profile.SOFT_ROCE ? Optional.of(6) : Optional.empty();
                TestNode client = testFabric.newSide(anySettings(random).with(AllSettings.RDMA_RETRIES, retries));
                TestNode server = testFabric.newSide(anySettings(random).with(AllSettings.RDMA_RETRIES, retries));
                Pair pair = connectAnyhow(testFabric, client, server).greet(testFabric);
                TestWindow remote =
                        TestWindow.random(testFabric, pair.server(), 60_000).expose(testFabric, pair.client(), READ);
                pair.client()
                        .start(RecordedTransfer.of(
                                testFabric, Kind.READ, remote, TestWindow.random(testFabric, pair.client(), 60_000)));
                pair.client().send(3000, () -> 900);
                pair.server().send(3000, () -> 900);
                int goal = random.nextInt(100);
                testFabric.runUntil("some traffic", () -> pair.client().received >= goal);

                int fault = seed % 6;
                switch (fault) {
                    case 0 -> host(client).breakQueuePair();
                    case 1 -> host(client).removeDevice();
                    case 2 -> host(client).failCall(Call.POST, 1);
                    case 3 -> host(client).failCall(Call.POST_RECEIVES, 1);
                    case 4 -> {
                        host(client).cutLink();
                        // On iWARP it is TCP that has to give up.
                        testFabric.sim.runFor(Duration.ofHours(3));
                    }
                    default -> host(server).kill();
                }
                // Only an end with something in flight notices silence. Heartbeats see to that, above the link.
                boolean silence = fault == 4;
                testFabric.runUntil(
                        "the break",
                        () -> pair.client().isBroken()
                                || (silence && pair.server().isBroken()));
                LinkEndpoint broken = pair.client().isBroken() ? pair.client() : pair.server();
                if (fault == 2 || fault == 3) {
                    assertThat(broken.failure.code()).isEqualTo(Code.NO_MEMORY);
                } else {
                    assertThat(broken.failure.code()).isIn(Code.LINK_FAILED, Code.PEER_LOST);
                }
                pair.close();

                host(client).heal();
                testFabric.flood(connectAnyhow(testFabric, client, server), 10);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFailedCallWhileConnectingIsReportedAndLeaksNothing(Profile profile) {
        List<Call> calls = List.of(
                Call.NEW_DOMAIN, Call.NEW_COMPLETION_QUEUE, Call.NEW_QUEUE_PAIR, Call.POST_RECEIVES, Call.REGISTER);
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                TestNode client = testFabric.newSide(DEFAULTS);
                TestNode server = testFabric.newSide(DEFAULTS);
                Call call = seed < 4 * calls.size()
                        ? calls.get(seed / 4)
                        : List.of(Call.values()).get(seed % Call.values().length);
                Porch porch = testFabric.listen(server);
                host(seed % 2 == 0 ? client : server).failCall(call, 1);
                if (seed % 4 < 2) {
                    LinkEndpoint end = testFabric.dial(client, porch.endpoint.address());
                    testFabric.runUntil("an outcome", () -> end.isUp() || end.isBroken());
                } else {
                    FakeHandshake end = testFabric.beginUpgrade(client, server);
                    testFabric.runUntil("an outcome", () -> end.isDecided() || end.other.isDecided());
                }
                testFabric.settle();
                host(client).heal();
                host(server).heal();
                testFabric.flood(connectAnyhow(testFabric, client, server), 5);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void closingOrLosingTheDeviceAtAnyStepOfConnectingLeaksNothing(Profile profile) {
        for (int seed = 0; seed < 5 * SEEDS; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                TestNode client = testFabric.newSide(DEFAULTS);
                TestNode server = testFabric.newSide(DEFAULTS);
                LinkEndpoint end = seed % 2 == 0
                        ? testFabric.dial(
                                client, testFabric.listen(server).endpoint.address())
                        : testFabric.beginUpgrade(client, server).end;
                for (int steps = testFabric.random().nextInt(80); steps > 0; steps--) {
                    testFabric.sim.step();
                }
                if (seed % 3 == 0) {
                    host(testFabric.random().nextBoolean() ? client : server).removeDevice();
                    testFabric.settle();
                    assertThat(end.faults).isEmpty();
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void linksThatComeAndGoDoNotDisturbOneThatStays(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            TestNode server = testFabric.newSide(DEFAULTS);
            Pair staying = connectAnyhow(testFabric, client, server).greet(testFabric);
            List<Pair> passing = new ArrayList<>();
            for (int round = 0; round < 100; round++) {
                Pair pair = connectAnyhow(testFabric, client, server).greet(testFabric);
                pair.client().send(50, () -> 900);
                pair.server().send(50, () -> 900);
                passing.add(pair);
                if (testFabric.random().nextInt(4) > 0) {
                    passing.remove(testFabric.random().nextInt(passing.size())).close();
                }
                testFabric.flood(staying, 3);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLinkOnAnotherLoopOutlivesItsEndpointAndTheEndpointsLoop(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            TestNode server = testFabric.newSide(DEFAULTS);
            TestNode client = testFabric.newSide(DEFAULTS);
            EventLoop second = testFabric.newLoop();
            Porch porch = testFabric.listen(server, new InetSocketAddress(server.ipv4, 0), second);
            Pair pair = testFabric.connect(client, porch);
            porch.endpoint.close();
            server.loop.close();
            testFabric.flood(pair, 50);
            host(client).kill();
            testFabric.runUntil("the break", pair.server()::isBroken);
            assertThat(pair.server().failure.code()).isEqualTo(Code.PEER_LOST);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFloodOfFramesDoesNotStarveATransfer(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Config deep = DEFAULTS.with(AllSettings.RDMA_CREDITS, 1000).with(AllSettings.RDMA_PACKING, false);
            Pair pair = testFabric.connect(deep, deep).greet(testFabric);
            TestWindow remote =
                    TestWindow.random(testFabric, pair.server(), 100).expose(testFabric, pair.client(), WRITE);
            RecordedTransfer move = RecordedTransfer.of(
                    testFabric, Kind.WRITE, remote, TestWindow.random(testFabric, pair.client(), 100));
            pair.client().send(5000, () -> 8);
            pair.client().start(move);
            testFabric.runUntil("the transfer", () -> move.completions == 1);
            assertThat(pair.server().received).isLessThan(500);
        }
    }

    @Test
    void aMissingRouteIsToldFromAHostThatDoesNotAnswer() {
        InetSocketAddress target = new InetSocketAddress(InetAddress.ofLiteral("2001:db8::7"), 7000);
        assertThat(CmFailures.ofDialling(target, Errno.ENETUNREACH, null).code())
                .isEqualTo(Code.NO_ROUTE);
        assertThat(CmFailures.ofDialling(target, Errno.ENODEV, null)).hasMessageContaining("No route to [2001:db8:");
        assertThat(CmFailures.ofDialling(target, Errno.EHOSTUNREACH, null).code())
                .isEqualTo(Code.UNREACHABLE);
    }

    @Test
    void aNodeWithNoLinksLeftLetsGoOfARemovedDevice() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS);
            TestNode client = pair.client().side;
            pair.close();
            testFabric.settle();
            assertThat(client.transport.registeredBytes()).isPositive();
            host(client).removeDevice();
            testFabric.runUntil("its domain to close", () -> client.transport.registeredBytes() == 0);
        }
    }

    @Test
    void aReceiverThatThrowsBreaksOnlyItsOwnLink() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            Porch porch = testFabric.listen(testFabric.newSide(DEFAULTS));
            Pair faulty = testFabric.connect(client, porch);
            Pair sound = testFabric.connect(client, porch);
            faulty.server().afterFrame = () -> {
                throw new IllegalStateException("a bug");
            };
            faulty.client().send(5, () -> 3000);
            testFabric.flood(sound, 50);
            assertThat(faulty.server().failure).hasMessageContaining("a bug");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "BROADCOM", "SOFT_ROCE"})
    void aTransferThatMeetsAClosingPeersDeadKeyReportsThePeerAndNotTheCard(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric);
            TestWindow remote =
                    TestWindow.random(testFabric, pair.server(), 4096).expose(testFabric, pair.client(), READ);
            TestWindow sink = TestWindow.random(testFabric, pair.client(), 4096);
            remote.withdraw(testFabric);

            testFabric.trespass(pair.client(), RecordedTransfer.of(testFabric, Kind.READ, remote, sink));

            assertThat(pair.client().failure.code()).isEqualTo(Code.PEER_LOST);
        }
    }

    @Test
    void theWaysInWhichDiallingAndListeningFailAreToldApart() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS.with(AllSettings.CONNECT_TIMEOUT, Duration.ofMinutes(2)));
            TestNode server = testFabric.newSide(DEFAULTS);
            InetSocketAddress address = testFabric.listen(server).endpoint.address();
            InetSocketAddress nobody = new InetSocketAddress(InetAddress.ofLiteral("192.0.2.99"), 7000);
            assertThat(testFabric
                            .failureOfDialling(client, InetSocketAddress.createUnresolved("nowhere.invalid", 1))
                            .code())
                    .isEqualTo(Code.BAD_ADDRESS);
            assertThat(testFabric.failureOfDialling(client, nobody).code()).isEqualTo(Code.UNREACHABLE);
            assertListeningFails(client, nobody, Code.BAD_ADDRESS);

            testFabric.sim.freeze(server.loop, Duration.ofMinutes(1));
            TestNode hasty = testFabric.newSide(DEFAULTS.with(AllSettings.CONNECT_TIMEOUT, Duration.ofSeconds(1)));
            assertThat(testFabric.failureOfDialling(hasty, address).code()).isEqualTo(Code.TIMED_OUT);
            testFabric.sim.runFor(Duration.ofMinutes(1));

            host(client).removeDevice();
            assertThat(testFabric.failureOfDialling(client, address).code()).isEqualTo(Code.TRANSPORT_UNAVAILABLE);
            assertListeningFails(client, nobody, Code.TRANSPORT_UNAVAILABLE);
        }
    }

    private static void assertListeningFails(TestNode side, InetSocketAddress address, Code code) {
        assertThatThrownBy(() -> side.transport.bind(address))
                .isInstanceOfSatisfying(
                        FarwireException.class,
                        failure -> assertThat(failure.code()).isEqualTo(code));
    }

    @Test
    void anUpgradeThatCannotWorkSaysWhyAndALaterOneSeesThePresentState() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            TestNode server = testFabric.newSide(DEFAULTS);
            host(client).removeDevice();
            assertThat(reasonAgainst(testFabric, client, server)).isEqualTo(Reason.NO_DEVICE);
            host(client).heal();
            host(server).takePortDown();
            assertThat(reasonAgainst(testFabric, client, server)).isEqualTo(Reason.PORT_DOWN);
            host(server).heal();
            assertThat(reasonAgainst(testFabric, client, testFabric.newSide(DEFAULTS, Profile.CHELSIO)))
                    .isEqualTo(Reason.NO_COMMON_NETWORK);
            TestNode poor = testFabric.newSide(DEFAULTS);
            host(poor).setLockedMemoryLimit(16 << 10);
            assertThat(reasonAgainst(testFabric, poor, server)).isEqualTo(Reason.LOCKED_MEMORY);
            assertThat(reasonAgainst(testFabric, client, poor)).isEqualTo(Reason.LOCKED_MEMORY);
            testFabric.flood(testFabric.finish(testFabric.beginUpgrade(client, server)), 10);
        }
    }

    private static Reason reasonAgainst(SimulatedFabric testFabric, TestNode client, TestNode server) {
        FakeHandshake end = testFabric.beginUpgrade(client, server);
        testFabric.runUntil("a fallback", () -> end.end.fallback != null || end.other.end.fallback != null);
        end.close();
        end.other.close();
        return (end.end.fallback != null ? end.end : end.other.end).fallback.reason();
    }

    @Test
    void cardsOfDifferentSizesAgreeOnTheSmaller() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Config generous = DEFAULTS.with(AllSettings.RDMA_CREDITS, 64);
            TestNode large = testFabric.newSide(generous);
            TestNode tiny = testFabric.newSide(generous, Profile.TINY);
            testFabric.flood(testFabric.finish(testFabric.beginUpgrade(large, tiny)), 200);
            testFabric.flood(testFabric.connect(large, testFabric.listen(tiny)), 200);
        }
    }
}
