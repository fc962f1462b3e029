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
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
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

    private static Config anySettings(RandomGenerator random) {
        return DEFAULTS.with(AllSettings.RDMA_CREDITS, random.nextBoolean() ? 1 : random.nextInt(1, 100))
                .with(AllSettings.RDMA_BUFFER_SIZE, random.nextInt(1024, 5000))
                .with(AllSettings.RDMA_SEND_QUEUE_DEPTH, random.nextBoolean() ? 4 : random.nextInt(4, 200))
                .with(AllSettings.RDMA_INLINE_SIZE, random.nextInt(300))
                .with(AllSettings.RDMA_READ_DEPTH, random.nextInt(1, 20))
                .with(AllSettings.RDMA_MAX_TRANSFER, random.nextInt(4096, 30_000))
                .with(AllSettings.RDMA_SHARED_DOMAIN, random.nextInt(4) == 0)
                .with(AllSettings.RDMA_PACKING, random.nextInt(4) > 0);
    }

    private static Pair connectAnyhow(SimulatedFabric world, TestNode client, TestNode server) {
        return world.random().nextBoolean()
                ? world.connect(client, world.listen(server))
                : world.finish(world.beginUpgrade(client, server));
    }

    @ParameterizedTest
    @EnumSource
    void withAnySettingsFramesAndTransfersAllArriveAndThenTheLinkFallsSilent(Profile profile) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric world = new SimulatedFabric(profile, seed)) {
                TestNode client = world.newSide(anySettings(world.random()));
                Pair pair = connectAnyhow(world, client, world.newSide(anySettings(world.random())));
                world.flood(pair, 40);
                TestWindow remote =
                        TestWindow.random(world, pair.server(), 60_000).expose(world, pair.client(), READ | WRITE);
                TestWindow local = TestWindow.random(world, pair.client(), 60_000);
                RecordedTransfer move =
                        RecordedTransfer.of(world, seed % 2 == 0 ? Kind.READ : Kind.WRITE, remote, local);
                pair.client().start(move);
                world.flood(pair, 40);
                pair.server().send(60, () -> 900);
                world.runUntil("the rest", () -> move.completions == 1 && pair.client().received == 141);
                assertThat(local.segment().mismatch(remote.segment())).isEqualTo(-1);
                remote.withdraw(world);

                world.settle();
                long requests = pair.client().count(Metric.WORK_REQUESTS);
                world.settle();
                assertThat(pair.client().count(Metric.WORK_REQUESTS)).isEqualTo(requests);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFaultInMidTrafficBreaksTheLinkWithACauseAndANewOneWorks(Profile profile) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric world = new SimulatedFabric(profile, seed)) {
                RandomGenerator random = world.random();
                // Soft-RoCE would retry for ever, and leave it to the heartbeats and the TCP socket above the link.
                Optional<Integer> retries = profile == Profile.SOFT_ROCE ? Optional.of(6) : Optional.empty();
                TestNode client = world.newSide(anySettings(random).with(AllSettings.RDMA_RETRIES, retries));
                TestNode server = world.newSide(anySettings(random).with(AllSettings.RDMA_RETRIES, retries));
                Pair pair = connectAnyhow(world, client, server).greet(world);
                TestWindow remote =
                        TestWindow.random(world, pair.server(), 60_000).expose(world, pair.client(), READ);
                pair.client()
                        .start(RecordedTransfer.of(
                                world, Kind.READ, remote, TestWindow.random(world, pair.client(), 60_000)));
                pair.client().send(3000, () -> 900);
                pair.server().send(3000, () -> 900);
                int goal = random.nextInt(100);
                world.runUntil("some traffic", () -> pair.client().received >= goal);

                int fault = seed % 6;
                switch (fault) {
                    case 0 -> host(client).breakQueuePair();
                    case 1 -> host(client).removeDevice();
                    case 2 -> host(client).failCall(Call.POST, 1);
                    case 3 -> host(client).failCall(Call.POST_RECEIVES, 1);
                    case 4 -> {
                        host(client).cutLink();
                        // On iWARP it is TCP that has to give up.
                        world.sim.runFor(Duration.ofHours(3));
                    }
                    default -> host(server).kill();
                }
                // Only an end with something in flight notices silence. Heartbeats see to that, above the link.
                boolean silence = fault == 4;
                world.runUntil(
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
                world.flood(connectAnyhow(world, client, server), 10);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFailedCallWhileConnectingIsReportedAndLeaksNothing(Profile profile) {
        List<Call> calls = List.of(
                Call.NEW_DOMAIN, Call.NEW_COMPLETION_QUEUE, Call.NEW_QUEUE_PAIR, Call.POST_RECEIVES, Call.REGISTER);
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric world = new SimulatedFabric(profile, seed)) {
                TestNode client = world.newSide(DEFAULTS);
                TestNode server = world.newSide(DEFAULTS);
                Call call = seed < 4 * calls.size()
                        ? calls.get(seed / 4)
                        : List.of(Call.values()).get(seed % Call.values().length);
                Porch porch = world.listen(server);
                host(seed % 2 == 0 ? client : server).failCall(call, 1);
                if (seed % 4 < 2) {
                    LinkEndpoint end = world.dial(client, porch.endpoint.address());
                    world.runUntil("an outcome", () -> end.isUp() || end.isBroken());
                } else {
                    FakeHandshake end = world.beginUpgrade(client, server);
                    world.runUntil("an outcome", () -> end.isDecided() || end.other.isDecided());
                }
                world.settle();
                host(client).heal();
                host(server).heal();
                world.flood(connectAnyhow(world, client, server), 5);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void closingOrLosingTheDeviceAtAnyStepOfConnectingLeaksNothing(Profile profile) {
        for (int seed = 0; seed < 5 * SEEDS; seed++) {
            try (SimulatedFabric world = new SimulatedFabric(profile, seed)) {
                TestNode client = world.newSide(DEFAULTS);
                TestNode server = world.newSide(DEFAULTS);
                LinkEndpoint end = seed % 2 == 0
                        ? world.dial(client, world.listen(server).endpoint.address())
                        : world.beginUpgrade(client, server).end;
                for (int steps = world.random().nextInt(80); steps > 0; steps--) {
                    world.sim.step();
                }
                if (seed % 3 == 0) {
                    host(world.random().nextBoolean() ? client : server).removeDevice();
                    world.settle();
                    assertThat(end.faults).isEmpty();
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void linksThatComeAndGoDoNotDisturbOneThatStays(Profile profile) {
        try (SimulatedFabric world = new SimulatedFabric(profile, 1)) {
            TestNode client = world.newSide(DEFAULTS);
            TestNode server = world.newSide(DEFAULTS);
            Pair staying = connectAnyhow(world, client, server).greet(world);
            List<Pair> passing = new ArrayList<>();
            for (int round = 0; round < 100; round++) {
                Pair pair = connectAnyhow(world, client, server).greet(world);
                pair.client().send(50, () -> 900);
                pair.server().send(50, () -> 900);
                passing.add(pair);
                if (world.random().nextInt(4) > 0) {
                    passing.remove(world.random().nextInt(passing.size())).close();
                }
                world.flood(staying, 3);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLinkOnAnotherLoopOutlivesItsEndpointAndTheEndpointsLoop(Profile profile) {
        try (SimulatedFabric world = new SimulatedFabric(profile, 1)) {
            TestNode server = world.newSide(DEFAULTS);
            TestNode client = world.newSide(DEFAULTS);
            EventLoop second = world.newLoop();
            Porch porch = world.listen(server, new InetSocketAddress(server.ipv4, 0), second);
            Pair pair = world.connect(client, porch);
            porch.endpoint.close();
            server.loop.close();
            world.flood(pair, 50);
            host(client).kill();
            world.runUntil("the break", pair.server()::isBroken);
            assertThat(pair.server().failure.code()).isEqualTo(Code.PEER_LOST);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aFloodOfFramesDoesNotStarveATransfer(Profile profile) {
        try (SimulatedFabric world = new SimulatedFabric(profile, 1)) {
            Config deep = DEFAULTS.with(AllSettings.RDMA_CREDITS, 1000).with(AllSettings.RDMA_PACKING, false);
            Pair pair = world.connect(deep, deep).greet(world);
            TestWindow remote = TestWindow.random(world, pair.server(), 100).expose(world, pair.client(), WRITE);
            RecordedTransfer move =
                    RecordedTransfer.of(world, Kind.WRITE, remote, TestWindow.random(world, pair.client(), 100));
            pair.client().send(5000, () -> 8);
            pair.client().start(move);
            world.runUntil("the transfer", () -> move.completions == 1);
            assertThat(pair.server().received).isLessThan(500);
        }
    }

    @Test
    void aMissingRouteIsToldFromAHostThatDoesNotAnswer() {
        InetSocketAddress target = new InetSocketAddress(InetAddress.ofLiteral("2001:db8::7"), 7000);
        assertThat(CmFailures.ofDialling(target, DeviceException.ENETUNREACH, null)
                        .code())
                .isEqualTo(Code.NO_ROUTE);
        assertThat(CmFailures.ofDialling(target, DeviceException.ENODEV, null))
                .hasMessageContaining("No route to [2001:db8:");
        assertThat(CmFailures.ofDialling(target, DeviceException.EHOSTUNREACH, null)
                        .code())
                .isEqualTo(Code.UNREACHABLE);
    }

    @Test
    void aNodeWithNoLinksLeftLetsGoOfARemovedDevice() {
        try (SimulatedFabric world = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Pair pair = world.connect(DEFAULTS, DEFAULTS);
            TestNode client = pair.client().side;
            pair.close();
            world.settle();
            assertThat(client.transport.registeredBytes()).isPositive();
            host(client).removeDevice();
            world.runUntil("its domain to close", () -> client.transport.registeredBytes() == 0);
        }
    }

    @Test
    void aReceiverThatThrowsBreaksOnlyItsOwnLink() {
        try (SimulatedFabric world = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = world.newSide(DEFAULTS);
            Porch porch = world.listen(world.newSide(DEFAULTS));
            Pair faulty = world.connect(client, porch);
            Pair sound = world.connect(client, porch);
            faulty.server().afterFrame = () -> {
                throw new IllegalStateException("a bug");
            };
            faulty.client().send(5, () -> 3000);
            world.flood(sound, 50);
            assertThat(faulty.server().failure).hasMessageContaining("a bug");
        }
    }

    @Test
    void theWaysInWhichDiallingAndListeningFailAreToldApart() {
        try (SimulatedFabric world = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = world.newSide(DEFAULTS.with(AllSettings.CONNECT_TIMEOUT, Duration.ofMinutes(2)));
            TestNode server = world.newSide(DEFAULTS);
            InetSocketAddress address = world.listen(server).endpoint.address();
            InetSocketAddress nobody = new InetSocketAddress(InetAddress.ofLiteral("192.0.2.99"), 7000);
            assertThat(world.failureOfDialling(client, InetSocketAddress.createUnresolved("nowhere.invalid", 1))
                            .code())
                    .isEqualTo(Code.BAD_ADDRESS);
            assertThat(world.failureOfDialling(client, nobody).code()).isEqualTo(Code.UNREACHABLE);
            assertListeningFails(client, nobody, Code.BAD_ADDRESS);

            world.sim.freeze(server.loop, Duration.ofMinutes(1));
            TestNode hasty = world.newSide(DEFAULTS.with(AllSettings.CONNECT_TIMEOUT, Duration.ofSeconds(1)));
            assertThat(world.failureOfDialling(hasty, address).code()).isEqualTo(Code.TIMED_OUT);
            world.sim.runFor(Duration.ofMinutes(1));

            host(client).removeDevice();
            assertThat(world.failureOfDialling(client, address).code()).isEqualTo(Code.TRANSPORT_UNAVAILABLE);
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
        try (SimulatedFabric world = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = world.newSide(DEFAULTS);
            TestNode server = world.newSide(DEFAULTS);
            host(client).removeDevice();
            assertThat(reasonAgainst(world, client, server)).isEqualTo(Reason.NO_DEVICE);
            host(client).heal();
            host(server).takePortDown();
            assertThat(reasonAgainst(world, client, server)).isEqualTo(Reason.PORT_DOWN);
            host(server).heal();
            assertThat(reasonAgainst(world, client, world.newSide(DEFAULTS, Profile.IWARP)))
                    .isEqualTo(Reason.NO_COMMON_NETWORK);
            TestNode poor = world.newSide(DEFAULTS);
            host(poor).setLockedMemoryLimit(16 << 10);
            assertThat(reasonAgainst(world, poor, server)).isEqualTo(Reason.LOCKED_MEMORY);
            assertThat(reasonAgainst(world, client, poor)).isEqualTo(Reason.LOCKED_MEMORY);
            world.flood(world.finish(world.beginUpgrade(client, server)), 10);
        }
    }

    private static Reason reasonAgainst(SimulatedFabric world, TestNode client, TestNode server) {
        FakeHandshake end = world.beginUpgrade(client, server);
        world.runUntil("a fallback", () -> end.end.fallback != null || end.other.end.fallback != null);
        end.close();
        end.other.close();
        return (end.end.fallback != null ? end.end : end.other.end).fallback.reason();
    }

    @Test
    void cardsOfDifferentSizesAgreeOnTheSmaller() {
        try (SimulatedFabric world = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Config generous = DEFAULTS.with(AllSettings.RDMA_CREDITS, 64);
            TestNode large = world.newSide(generous);
            TestNode tiny = world.newSide(generous, Profile.TINY);
            world.flood(world.finish(world.beginUpgrade(large, tiny)), 200);
            world.flood(world.connect(large, world.listen(tiny)), 200);
        }
    }
}
