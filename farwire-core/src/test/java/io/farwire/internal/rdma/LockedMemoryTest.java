package io.farwire.internal.rdma;

import static io.farwire.internal.link.Exposure.READ;
import static io.farwire.internal.link.Exposure.WRITE;
import static io.farwire.internal.rdma.RdmaContract.DEFAULTS;
import static io.farwire.internal.rdma.RdmaContract.MIB;
import static io.farwire.internal.rdma.SimWorld.host;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.DirectAccess.Pinning;
import io.farwire.internal.link.Transfer.Kind;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.rdma.World.Pair;
import io.farwire.internal.rdma.World.Porch;
import io.farwire.sim.Call;
import io.farwire.sim.Profile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LockedMemoryTest {
    @ParameterizedTest
    @EnumSource
    void under8MibGreedyPinsStillLeaveRoomFor32Connections(Profile profile) {
        try (SimWorld world = new SimWorld(profile, 1)) {
            Side client = world.newSide(DEFAULTS);
            Side server = world.newSide(DEFAULTS);
            host(server).setLockedMemoryLimit(8 * MIB);
            Porch porch = world.listen(server);
            End greedy = world.connect(client, porch).greet(world).server();
            int pinned = 0;
            while (Move.pin(world, greedy, server.pool.take(MIB / 4), true) == Pinning.READY) {
                pinned++;
            }
            assertThat(pinned).isEqualTo(16);
            Range grant = Range.random(world, greedy, MIB);
            grant.beginExposing(READ);
            world.runUntil("the refusal", () -> grant.refusal != null);
            assertThat(grant.refusal).hasMessageContaining("ulimit -l");

            for (int connections = 1; connections < 32; connections++) {
                world.flood(world.connect(client, porch), 2);
            }
            assertThat(server.transport.registeredBytes())
                    .isBetween(host(server).lockedBytes(), 8L * MIB);
        }
    }

    @Test
    void aListenerThatIsShortSaysSoAndServesAgainOnceALinkHasClosed() {
        try (SimWorld world = new SimWorld(Profile.CONNECTX, 1)) {
            Side client = world.newSide(DEFAULTS);
            Side server = world.newSide(DEFAULTS.with(Keys.RDMA_MAX_LOCKED, Optional.of(128L << 10)));
            Porch porch = world.listen(server);
            Pair first = world.connect(client, porch);
            assertThat(world.failureOfDialling(client, porch.door.address()).code())
                    .isEqualTo(Code.NO_MEMORY);
            first.close();
            world.settle();
            world.flood(world.connect(client, porch), 10);
        }
    }

    @ParameterizedTest
    @EnumSource
    void idleBlocksAreGivenUpForOnesInUse(Profile profile) {
        try (SimWorld world = new SimWorld(profile, 1)) {
            End end = world.connect(DEFAULTS.with(Keys.RDMA_MAX_LOCKED, Optional.of(8L * MIB)), DEFAULTS)
                    .client();
            Memory idle = end.side.pool.take(3 * MIB);
            assertThat(Move.pin(world, end, idle, true)).isEqualTo(Pinning.READY);
            idle.release();
            assertThat(Move.pin(world, end, end.side.pool.take(2 * MIB), true)).isEqualTo(Pinning.READY);
        }
    }

    @Test
    void afterTheKernelRefusesItIsLeftAloneForAWhile() {
        try (SimWorld world = new SimWorld(Profile.CONNECTX, 1)) {
            End end = world.connect(DEFAULTS, DEFAULTS).client();
            Memory memory = end.side.pool.take(MIB);
            host(end.side).failCall(Call.REGISTER, 1);
            for (int message = 0; message < 100; message++) {
                assertThat(end.direct().pin(memory, false)).isEqualTo(Pinning.REFUSED);
            }
            world.settle();
            assertThat(end.direct().pin(memory, false)).isEqualTo(Pinning.READY);
        }
    }

    @Test
    void oneConnectionCannotLockMoreThanItsOwnLimit() {
        try (SimWorld world = new SimWorld(Profile.IWARP, 1)) {
            Config limited = DEFAULTS.with(Keys.RDMA_MAX_LOCKED_PER_CONNECTION, Optional.of((long) MIB));
            Pair pair = world.connect(limited, DEFAULTS);
            assertThat(Range.random(world, pair.client(), MIB / 2).expose(world, pair.server(), READ).isOpen)
                    .isTrue();
            assertThat(Range.random(world, pair.client(), MIB / 2).expose(world, pair.server(), READ).refusal)
                    .hasMessageContaining("rdma.max-locked-per-connection");
        }
    }

    @ParameterizedTest
    @EnumSource
    void largeMemoryIsRegisteredOffTheLoopEvenIfTheLinkClosesMeanwhile(Profile profile) {
        try (SimWorld world = new SimWorld(profile, 1)) {
            End end = world.connect(DEFAULTS, DEFAULTS).client();
            long before = host(end.side).lockedBytes();
            Memory memory = end.side.pool.take(8 * MIB);
            assertThat(end.direct().pin(memory, true)).isEqualTo(Pinning.PENDING);
            Range grant = new Range(end, memory, 0, 8 * MIB);
            grant.beginExposing(READ);
            assertThat(host(end.side).lockedBytes()).isEqualTo(before);
            end.close();
            world.settle();
            assertThat(grant.isOpen).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource
    void readOnlyMemoryCanBeReadByThePeerAndNeverWritten(Profile profile) {
        try (Arena arena = Arena.ofShared();
                SimWorld world = new SimWorld(profile, 1)) {
            Pair pair = world.connect(DEFAULTS, DEFAULTS).greet(world);
            Range file = Range.borrowed(
                    pair.server(), arena.allocate(10_000).fill((byte) 5).asReadOnly());
            assertThat(pair.server().direct().pin(file.memory(), true)).isEqualTo(Pinning.REFUSED);
            assertThat(pair.server().direct().pin(file.memory(), false)).isEqualTo(Pinning.READY);
            assertThat(file.slice(0, 100).expose(world, pair.client(), WRITE).refusal)
                    .hasMessageContaining("Linux refuses to pin a disk-backed mapping for writing");

            Range sink = Range.random(world, pair.client(), 10_000);
            Move.of(world, Kind.READ, file.expose(world, pair.client(), READ), sink)
                    .run(world, pair.client());
            assertThat(sink.bytes()).containsOnly(5);
        }
    }

    @Test
    void lentMemoryIsSentInPlaceOnlyWithOnDemandPaging() {
        Config paging = DEFAULTS.with(Keys.RDMA_ON_DEMAND_PAGING, true);
        try (Arena arena = Arena.ofShared();
                SimWorld world = new SimWorld(Profile.CONNECTX, 1)) {
            Memory lent = Memory.lent(arena.allocate(10_000).fill((byte) 9));
            Pair pair = world.connect(paging, DEFAULTS).greet(world);
            assertThat(pair.server().direct().pin(lent, false)).isEqualTo(Pinning.REFUSED);
            assertThat(pair.client().direct().pin(lent, true)).isEqualTo(Pinning.REFUSED);
            assertThat(pair.client().direct().pin(Memory.lent(MemorySegment.ofArray(new byte[8])), false))
                    .isEqualTo(Pinning.REFUSED);

            Range remote = Range.random(world, pair.server(), 10_000).expose(world, pair.client(), WRITE);
            Move.of(world, Kind.WRITE, remote, new Range(pair.client(), lent, 0, 10_000))
                    .run(world, pair.client());
            assertThat(remote.bytes()).containsOnly(9);
        }
    }

    @Test
    void aCardWithoutOnDemandPagingSaysOnceThatItCopies() {
        try (Arena arena = Arena.ofShared();
                SimWorld world = new SimWorld(Profile.INFINIBAND, 1)) {
            Side client = world.newSide(DEFAULTS.with(Keys.RDMA_ON_DEMAND_PAGING, true));
            Porch porch = world.listen(world.newSide(DEFAULTS));
            world.connect(client, porch);
            End end = world.connect(client, porch).client();
            assertThat(end.direct().pin(Memory.lent(arena.allocate(8)), false)).isEqualTo(Pinning.REFUSED);
            assertThat(world.warnings)
                    .singleElement()
                    .matches(entry -> entry.getMessage().contains("is copied"));
            world.warnings.clear();
        }
    }

    @Test
    void moreWindowsThanSendSlotsAllOpenAndAreReused() {
        try (SimWorld world = new SimWorld(Profile.CONNECTX, 1)) {
            End end = world.connect(DEFAULTS, DEFAULTS).client();
            Range whole = Range.random(world, end, 4096);
            for (int round = 0; round < 2; round++) {
                List<Range> grants = new ArrayList<>();
                for (int i = 0; i < 200; i++) {
                    grants.add(whole.slice(i, 8));
                    grants.getLast().beginExposing(READ);
                }
                end.link.flush();
                world.runUntil("the exposures", () -> grants.stream().allMatch(grant -> grant.isOpen));
                grants.forEach(end.direct()::withdraw);
                world.runUntil("the withdrawals", () -> grants.stream().noneMatch(grant -> grant.isOpen));
                host(end.side).failCall(Call.NEW_WINDOW, 1);
            }
        }
    }
}
