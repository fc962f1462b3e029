package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.RemoteWindow.READ;
import static io.farwire.internal.transport.RemoteWindow.WRITE;
import static io.farwire.internal.transport.rdma.RdmaContract.DEFAULTS;
import static io.farwire.internal.transport.rdma.RdmaContract.MIB;
import static io.farwire.internal.transport.rdma.SimulatedFabric.host;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class LockedMemoryTest {
    @ParameterizedTest
    @EnumSource
    void under8MibGreedyPinsStillLeaveSpaceFor100Connections(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            TestNode server = testFabric.newSide(DEFAULTS);
            host(server).setLockedMemoryLimit(8 * MIB);
            Porch porch = testFabric.listen(server);
            LinkEndpoint greedy =
                    testFabric.connect(client, porch).greet(testFabric).server();
            int pinned = 0;
            while (pinned < 32
                    && RecordedTransfer.pin(testFabric, greedy, server.pool.take(MIB / 4), false)
                            == Registration.READY) {
                pinned++;
            }
            assertThat(pinned).isEqualTo(14);
            TestWindow grant = TestWindow.random(testFabric, greedy, MIB);
            grant.beginExposing(READ);
            testFabric.runUntil("the refusal", () -> grant.refusal != null);
            assertThat(grant.refusal).hasMessageContaining("ulimit -l");
            assertThat(testFabric.takeWarnings()).singleElement().asString().contains("copies", "ulimit -l");

            for (int connections = 1; connections < 100; connections++) {
                testFabric.flood(testFabric.connect(client, porch).proved(), 2);
            }
            assertThat(server.transport.registeredBytes())
                    .isBetween(host(server).lockedBytes(), 8L * MIB);
        }
    }

    @Test
    void aListenerThatIsShortSaysSoAndServesAgainOnceALinkHasClosed() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            TestNode server = testFabric.newSide(DEFAULTS.with(AllSettings.RDMA_MAX_LOCKED, Optional.of(300L << 10)));
            Porch porch = testFabric.listen(server);
            Pair first = testFabric.connect(client, porch);
            LinkEndpoint second = testFabric.dial(client, porch.endpoint.address());
            testFabric.runUntil(
                    "the shortage",
                    () -> porch.admitted.size() == 2 && porch.admitted.getLast().isBroken());
            porch.admitted.getLast().close();
            testFabric.runUntil("the rejection", second::isBroken);
            assertThat(second.failure.code()).isEqualTo(Code.NO_MEMORY);
            first.close();
            testFabric.settle();
            testFabric.flood(testFabric.connect(client, porch), 10);
        }
    }

    /** The simulated kernel counts it as a misuse when the limit is passed. */
    @ParameterizedTest
    @ValueSource(ints = {4096, 65_536})
    void connectionsAreTurnedAwayBeforeTheKernelsLimitWhateverThePageSize(int pageBytes) {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, Profile.CONNECTX, pageBytes, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS);
            host(client).setLockedMemoryLimit(8 * MIB);
            Porch porch = testFabric.listen(testFabric.newSide(DEFAULTS));

            List<LinkEndpoint> ends = Stream.generate(() -> testFabric.dial(client, porch.endpoint.address()))
                    .limit(100)
                    .toList();
            testFabric.runUntil("each outcome", () -> ends.stream().allMatch(end -> end.isUp() || end.isBroken()));

            assertThat(ends).filteredOn(LinkEndpoint::isUp).hasSizeGreaterThanOrEqualTo(pageBytes == 4096 ? 32 : 16);
            assertThat(ends)
                    .filteredOn(LinkEndpoint::isBroken)
                    .isNotEmpty()
                    .allMatch(end -> end.failure.code() == Code.NO_MEMORY);
        }
    }

    @ParameterizedTest
    @EnumSource
    void idleBlocksAreGivenUpForOnesInUse(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            LinkEndpoint end = testFabric
                    .connect(DEFAULTS.with(AllSettings.RDMA_MAX_LOCKED, Optional.of(8L * MIB)), DEFAULTS)
                    .client();
            Memory idle = end.side.pool.take(3 * MIB);
            assertThat(RecordedTransfer.pin(testFabric, end, idle, false)).isEqualTo(Registration.READY);
            idle.release();
            assertThat(RecordedTransfer.pin(testFabric, end, end.side.pool.take(2 * MIB), false))
                    .isEqualTo(Registration.READY);
        }
    }

    @Test
    void afterTheKernelRefusesItIsLeftAloneForAWhile() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            LinkEndpoint end = testFabric.connect(DEFAULTS, DEFAULTS).client();
            Memory memory = end.side.pool.take(MIB);
            host(end.side).failCall(Call.REGISTER, 1);
            assertThat(RecordedTransfer.pin(testFabric, end, memory, false)).isEqualTo(Registration.REFUSED);
            for (int message = 0; message < 100; message++) {
                assertThat(end.direct().register(memory, false)).isEqualTo(Registration.REFUSED);
            }
            testFabric.settle();
            assertThat(RecordedTransfer.pin(testFabric, end, memory, false)).isEqualTo(Registration.READY);
        }
    }

    @Test
    void oneConnectionCannotLockMoreThanItsOwnLimit() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CHELSIO, 1)) {
            Config limited = DEFAULTS.with(AllSettings.RDMA_MAX_LOCKED_PER_CONNECTION, Optional.of((long) MIB));
            Pair pair = testFabric.connect(limited, DEFAULTS);
            assertThat(TestWindow.random(testFabric, pair.client(), MIB / 2)
                            .expose(testFabric, pair.server(), READ)
                            .isOpen)
                    .isTrue();
            assertThat(TestWindow.random(testFabric, pair.client(), MIB / 2)
                            .expose(testFabric, pair.server(), READ)
                            .refusal)
                    .hasMessageContaining("rdma.max-locked-per-connection");
            assertThat(testFabric.takeWarnings())
                    .singleElement()
                    .asString()
                    .contains("copies", "rdma.max-locked-per-connection");
        }
    }

    @ParameterizedTest
    @EnumSource
    void largeMemoryIsRegisteredOffTheLoopEvenIfTheLinkClosesMeanwhile(Profile profile) {
        try (SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            LinkEndpoint end = testFabric.connect(DEFAULTS, DEFAULTS).client();
            long before = host(end.side).lockedBytes();
            Memory memory = end.side.pool.take(8 * MIB);
            assertThat(end.direct().register(memory, false)).isEqualTo(Registration.PENDING);
            TestWindow grant = new TestWindow(end, memory, 0, 8 * MIB);
            grant.beginExposing(READ);
            assertThat(host(end.side).lockedBytes()).isEqualTo(before);
            end.close();
            testFabric.settle();
            assertThat(grant.isOpen).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource
    void readOnlyMemoryIsNeverOpenedForWritingNorToASharedDomain(Profile profile) {
        try (Arena arena = Arena.ofShared();
                SimulatedFabric testFabric = new SimulatedFabric(profile, 1)) {
            Pair pair = testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric);
            TestWindow file = TestWindow.borrowed(
                    pair.server(), arena.allocate(10_000).fill((byte) 5).asReadOnly());

            assertThat(RecordedTransfer.pin(testFabric, pair.server(), file.memory(), false))
                    .isEqualTo(Registration.READY);
            assertThat(file.slice(0, 10_000).expose(testFabric, pair.client(), WRITE).refusal)
                    .isNotNull();
            file.expose(testFabric, pair.client(), READ);

            assertThat(file.isOpen).isNotEqualTo(profile.model().hasWindows());
            if (file.isOpen) {
                TestWindow sink = TestWindow.random(testFabric, pair.client(), 10_000);
                RecordedTransfer.of(testFabric, Kind.READ, file, sink).run(testFabric, pair.client());
                assertThat(sink.bytes()).containsOnly(5);
            }
        }
    }

    @Test
    void lentMemoryIsSentInPlaceOnlyWithOnDemandPaging() {
        Config paging = DEFAULTS.with(AllSettings.RDMA_ON_DEMAND_PAGING, true);
        try (Arena arena = Arena.ofShared();
                SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            Memory lent = Memory.lent(arena.allocate(10_000).fill((byte) 9));
            Pair pair = testFabric.connect(paging, DEFAULTS).greet(testFabric);
            assertThat(pair.server().direct().register(lent, false)).isEqualTo(Registration.REFUSED);
            assertThat(pair.client().direct().register(lent, true)).isEqualTo(Registration.REFUSED);
            assertThat(pair.client().direct().register(Memory.lent(MemorySegment.ofArray(new byte[8])), false))
                    .isEqualTo(Registration.REFUSED);

            TestWindow remote =
                    TestWindow.random(testFabric, pair.server(), 10_000).expose(testFabric, pair.client(), WRITE);
            RecordedTransfer.of(testFabric, Kind.WRITE, remote, new TestWindow(pair.client(), lent, 0, 10_000))
                    .run(testFabric, pair.client());
            assertThat(remote.bytes()).containsOnly(9);
        }
    }

    @Test
    void aCardWithoutOnDemandPagingSaysOnceThatItCopies() {
        try (Arena arena = Arena.ofShared();
                SimulatedFabric testFabric = new SimulatedFabric(Profile.BROADCOM, 1)) {
            TestNode client = testFabric.newSide(DEFAULTS.with(AllSettings.RDMA_ON_DEMAND_PAGING, true));
            Porch porch = testFabric.listen(testFabric.newSide(DEFAULTS));
            testFabric.connect(client, porch);
            LinkEndpoint end = testFabric.connect(client, porch).client();
            assertThat(end.direct().register(Memory.lent(arena.allocate(8)), false))
                    .isEqualTo(Registration.REFUSED);
            assertThat(testFabric.takeWarnings()).singleElement().asString().contains("is copied");
        }
    }

    @Test
    void moreWindowsThanSendSlotsAllOpenAndAreReused() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            LinkEndpoint end = testFabric.connect(DEFAULTS, DEFAULTS).client();
            TestWindow whole = TestWindow.random(testFabric, end, 4096);
            for (int round = 0; round < 2; round++) {
                List<TestWindow> grants = new ArrayList<>();
                for (int i = 0; i < 200; i++) {
                    grants.add(whole.slice(i, 8));
                    grants.getLast().beginExposing(READ);
                }
                end.link.flush();
                testFabric.runUntil("the exposures", () -> grants.stream().allMatch(grant -> grant.isOpen));
                grants.forEach(end.direct()::withdraw);
                testFabric.runUntil("the withdrawals", () -> grants.stream().noneMatch(grant -> grant.isOpen));
                host(end.side).failCall(Call.NEW_WINDOW, 1);
            }
        }
    }
}
