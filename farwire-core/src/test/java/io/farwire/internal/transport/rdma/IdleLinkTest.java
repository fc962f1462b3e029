package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.rdma.RdmaContract.DEFAULTS;
import static io.farwire.internal.transport.rdma.RdmaContract.MIB;
import static io.farwire.internal.transport.rdma.SimulatedFabric.host;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Metric;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.internal.transport.rdma.datapath.Packet;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A link's memory follows its load. The simulated card fails a test in which a packet finds no buffer, or one that is too small. */
class IdleLinkTest {
    private static final int SEEDS = Integer.getInteger("seeds", 20);
    private static final Duration LONG_QUIET = Duration.ofSeconds(12);

    @ParameterizedTest
    @EnumSource
    void framesSurviveAnyMixOfBurstsAndPauses(Profile profile) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                RandomGenerator random = testFabric.random();
                // So short that a link is often in the middle of giving back when it has to send.
                Duration idleRelease = Duration.ofNanos(random.nextInt(5_000, 3_000_000));
                TestNode client = testFabric.newSide(
                        FaultTest.anySettings(random).with(AllSettings.RDMA_IDLE_RELEASE, idleRelease));
                TestNode server = testFabric.newSide(
                        FaultTest.anySettings(random).with(AllSettings.RDMA_IDLE_RELEASE, idleRelease));
                Pair pair = FaultTest.connectAnyhow(testFabric, client, server)
                        .greet(testFabric)
                        .proved();
                int expected = 1;

                for (int step = 0; step < 60; step++) {
                    LinkEndpoint end = random.nextBoolean() ? pair.client() : pair.server();
                    int frames = random.nextInt(4) == 0 ? 30 : 1;
                    end.send(frames, () -> random.nextInt(1 + (random.nextBoolean() ? 100 : end.link.maxFrameBytes())));
                    expected += frames;
                    testFabric.sim.runFor(Duration.ofNanos(random.nextLong(1L << random.nextInt(10, 26))));
                }
                testFabric.settle();

                assertThat(pair.client().failure).isNull();
                assertThat(pair.server().failure).isNull();
                assertThat(pair.client().received + pair.server().received)
                        .as("seed %d", seed)
                        .isEqualTo(expected);
                assertThat(client.pool.blocksInUse())
                        .as("the floor alone, with seed %d", seed)
                        .isOne();
                assertThat(server.pool.blocksInUse())
                        .as("the floor alone, with seed %d", seed)
                        .isOne();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void anIdleLinkKeepsOnePageAlsoWhileHeartbeatsCrossIt(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric).proved();
            testFabric.flood(pair, 100);

            for (int beat = 0; beat < 12; beat++) {
                pair.client().send(8);
                pair.server().send(8);
                testFabric.sim.runFor(Duration.ofSeconds(2));
            }

            assertThat(pair.isQuiet()).isTrue();
            assertThat(pair.client().side.pool.budget().total()).isEqualTo(MemoryPool.PAGE_BYTES);
            assertThat(pair.server().side.pool.budget().total()).isEqualTo(MemoryPool.PAGE_BYTES);
        }
    }

    @Test
    void onlyTheBusyDirectionHasBuffers() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).proved();
            testFabric.sim.runFor(LONG_QUIET);

            pair.client().send(1000, () -> 3000);
            testFabric.runUntil("the burst", () -> pair.server().received == 1000);

            assertThat(pair.client().count(Metric.WORK_REQUESTS))
                    .as("few went in pieces")
                    .isLessThan(1200);
            assertThat(pair.client().side.pool.blocksInUse()).isEqualTo(2);
            assertThat(pair.server().side.pool.blocksInUse()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @EnumSource
    void framesThatMustLeaveAtOnceDoSoAtEverySizeAndMakeTheLinkGrow(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric).proved();
            LinkEndpoint writer = pair.client();
            for (int burst = 0; burst < 3; burst++) {
                testFabric.sim.runFor(LONG_QUIET);
                assertThat(writer.side.pool.blocksInUse()).as("the floor alone").isOne();
                assertThat(writer.link.maxImmediateBytes()).isLessThan(Packet.FLOOR_BYTES);

                for (int frame = 0; frame < 300; frame++) {
                    writeThrough(testFabric, writer);
                }

                assertThat(writer.link.maxImmediateBytes()).isEqualTo(writer.link.maxFrameBytes());
                testFabric.runUntil("the burst", () -> pair.server().received == writer.sent);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWriterThatTheFloorHoldsUpGrowsWithoutWaitingForSixteenPackets(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric).proved();
            LinkEndpoint writer = pair.client();
            testFabric.sim.runFor(LONG_QUIET);

            for (int frame = 0; frame < 4; frame++) {
                writeThrough(testFabric, writer);
            }
            testFabric.sim.runFor(Duration.ofMillis(100));
            // The receiver grants the loan in answer to a packet.
            writeThrough(testFabric, writer);
            testFabric.sim.runFor(Duration.ofMillis(100));

            assertThat(writer.side.pool.blocksInUse())
                    .as("the floor and the ring")
                    .isEqualTo(2);
        }
    }

    /** As a socket does: it writes the most that may leave at once, and after a refusal waits to be told of space. */
    private static void writeThrough(SimulatedFabric testFabric, LinkEndpoint writer) {
        while (true) {
            long posted = writer.count(Metric.WORK_REQUESTS);
            int rooms = writer.rooms;
            if (writer.sendImmediately(writer.link.maxImmediateBytes())) {
                assertThat(writer.count(Metric.WORK_REQUESTS)).isGreaterThan(posted);
                return;
            }
            testFabric.runUntil("space", () -> writer.rooms > rooms);
        }
    }

    @Test
    void withNoIdleReleaseALinkKeepsItsBuffers() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Config keeping = DEFAULTS.with(AllSettings.RDMA_IDLE_RELEASE, Duration.ZERO);
            Pair pair = testFabric.connect(keeping, DEFAULTS).proved();

            testFabric.sim.runFor(Duration.ofMinutes(5));

            assertThat(pair.client().link.claimImmediate(4000)).isNotEqualTo(Link.NO_SPACE);
            assertThat(pair.server().link.claimImmediate(4000)).isEqualTo(Link.NO_SPACE);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLinkThatCannotGrowStillCarriesEverything(boolean atSender) {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.BROADCOM, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).proved();
            testFabric.sim.runFor(LONG_QUIET);
            TestNode refused = (atSender ? pair.client() : pair.server()).side;
            long locked = host(refused).lockedBytes();
            host(refused).failCall(Call.REGISTER, 1);

            pair.client().send(200, () -> 4000);
            testFabric.runUntil("the burst", () -> pair.server().received == 200);

            assertThat(host(refused).lockedBytes()).isEqualTo(locked);
        }
    }

    @Test
    void aRingThatIsTakenAgainShowsNothingOfItsLastUser() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).proved();
            testFabric.sim.runFor(LONG_QUIET);
            Memory used = pair.client().side.pool.take(4 << 10);
            used.base().asSlice(used.offset(), used.capacity()).fill((byte) 0x5A);
            used.release();

            long at = pair.client().link.claim(1);

            assertThat(pair.client().link.claimed().address())
                    .isEqualTo(used.base().address());
            assertThat(pair.client().link.claimed().get(ValueLayout.JAVA_LONG, at))
                    .isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoHundredLinksThatComeAtOnceFitUnder8Mib(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            TestNode server = testFabric.newSide(DEFAULTS);
            host(server).setLockedMemoryLimit(8 * MIB);
            Porch porch = testFabric.listen(server);
            List<LinkEndpoint> ends = Stream.generate(() -> testFabric.dial(client, porch.endpoint.address()))
                    .limit(200)
                    .toList();
            Set<LinkEndpoint> proved = new HashSet<>();

            for (int round = 0; round < 500 && proved.size() < 2 * ends.size(); round++) {
                testFabric.sim.runFor(Duration.ofMillis(20));
                for (LinkEndpoint end :
                        Stream.concat(ends.stream(), porch.admitted.stream()).toList()) {
                    if (end.isUp() && proved.add(end)) {
                        end.link.onProved();
                        end.send(8);
                    }
                }
            }

            assertThat(proved).hasSize(2 * ends.size()).noneMatch(LinkEndpoint::isBroken);
        }
    }
}
