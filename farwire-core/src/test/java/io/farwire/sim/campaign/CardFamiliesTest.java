package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.Transport;
import io.farwire.faults.CheckedMix;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.sim.Call;
import io.farwire.sim.CardModel;
import io.farwire.sim.Profile;
import io.farwire.sim.Quirk;
import io.farwire.sim.SimHost;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What each family of cards does otherwise than the specification suggests, through the API and with default settings. */
class CardFamiliesTest {
    private static final int MIB = 1 << 20;
    private static final long GIB = 1L << 30;
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Acceptor ECHO =
            _ -> Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment()));

    static Stream<Arguments> pairs() {
        return Stream.of(Profile.values())
                .flatMap(server -> server.peers().stream().map(client -> Arguments.of(server, client)));
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void anyTwoThatShareACableCarryAMixOnTheirFirstPath(Profile server, Profile client) throws Exception {
        try (var two = new TwoMachines(server, client, 1)) {
            runMix(two);
        }
    }

    static Stream<CardModel> cardsThatMislead() {
        return Stream.of(
                Profile.INTEL.model().claimingWindows(),
                Profile.HISILICON.model().unrecognised(),
                Profile.INTEL.model().with(Quirk.IGNORES_INLINE));
    }

    @ParameterizedTest
    @MethodSource("cardsThatMislead")
    void whatACardClaimsIsBelievedOnlyOnceItHasWorked(CardModel model) throws Exception {
        try (var two = new TwoMachines(Profile.INTEL, 1)) {
            two.client.card(0).setModel(model);
            two.server.card(0).setModel(model);
            runMix(two);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOutageJustShortOfIdleTimeoutLosesNothing(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            CheckedMix mix = two.startMix("");
            two.client.card(0).cutLink();
            two.sockets.cut(two.client.address());
            two.sim.runFor(Duration.ofSeconds(50));
            two.client.card(0).heal();
            two.sockets.restore(two.client.address());

            two.sim.runUntil("the mix to go on", mix.hasMovedOn());
            two.finish(mix);
        }
    }

    @Test
    void infinibandUsesAPartitionWhoseMembersMayTalk() throws Exception {
        try (var two = new TwoMachines(Profile.INFINIBAND, 1)) {
            two.client.card(0).setPartitionKeys(0x7fff, 0, 0x8005);
            two.server.card(0).setPartitionKeys(0x7fff, 0x8007, 0x0005);
            runMix(two);
            assertThat(two.client.card(0).lastRoute().partitionIndex()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource({"auto, 106, 3", "40, 40, 0"})
    void packetsTakeTheAdministratorsClassUnlessOneIsSet(String setting, int trafficClass, int serviceLevel)
            throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1, "rdma.traffic-class=" + setting)) {
            two.client.card(0).setDefaultPriority(new Fabric.Priority(106, 3));
            runMix(two);

            QueuePairRoute route = two.client.card(0).lastRoute();
            assertThat(List.of(route.trafficClass(), route.serviceLevel())).containsExactly(trafficClass, serviceLevel);
            assertThat(route.remoteEnhancements()).as("the peer card's options").isNotZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void orderingIsRelaxedForThePoolAndNeverForAnApplicationsRegion(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            two.connect("", ECHO, (_, _) -> {});
            SimHost card = two.server.card(0);
            assertThat(card.regionRights())
                    .isNotEmpty()
                    .allMatch(rights -> (rights & AccessFlags.RELAXED_ORDERING) != 0);

            two.server.node.allocateRegion(MIB).announceToAll(1, 0, MIB, Access.WRITE);
            two.await(two.connection.lookup(1));
            assertThat(card.regionRights())
                    .filteredOn(rights -> (rights & AccessFlags.RELAXED_ORDERING) == 0)
                    .hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aGrantOf4GibWorksAcrossEachBoundary(Profile profile, @TempDir Path folder) throws Exception {
        try (Arena arena = Arena.ofShared();
                var two = new TwoMachines(profile, 1)) {
            MemorySegment sparse = map(folder, FileChannel.MapMode.READ_WRITE, 4 * GIB, arena);
            RemoteRegion remote = announce(two, sparse, Access.READ, Access.WRITE);
            for (long offset : List.of(0L, 2 * GIB - MIB / 2, 4 * GIB - MIB)) {
                try (Buffer written = random(two, MIB);
                        Buffer read = two.client.node.buffer(MIB)) {
                    two.await(remote.write(offset, written));
                    two.await(remote.read(offset, read));
                    assertThat(sparse.asSlice(offset, MIB).mismatch(written.segment()))
                            .isNegative();
                    assertThat(read.segment().mismatch(written.segment())).isNegative();
                }
            }
            // One cannot register so much, and the other cannot keep a peer to a part of a region.
            boolean byFrames = profile == Profile.TINY || profile == Profile.SOFT_ROCE;
            assertThat(two.server.card(0).isOpenToPeers(sparse)).isNotEqualTo(byFrames);
            assertOnFirstPath(two);
        }
    }

    static Stream<Arguments> kernels() {
        return Stream.of(Profile.values())
                .flatMap(profile -> Stream.of(Arguments.of(profile, true), Arguments.of(profile, false)));
    }

    @ParameterizedTest
    @MethodSource("kernels")
    void aReadOnlyMappedFileCanBeGranted(Profile profile, boolean pinsForWriting, @TempDir Path folder)
            throws Exception {
        try (Arena arena = Arena.ofShared();
                var two = new TwoMachines(profile, 1)) {
            if (pinsForWriting) {
                two.server.card(0).pinForWriting();
            }
            map(folder, FileChannel.MapMode.READ_WRITE, MIB, arena).fill((byte) 7);
            MemorySegment file = map(folder, FileChannel.MapMode.READ_ONLY, MIB, arena);
            RemoteRegion remote = announce(two, file, Access.READ);

            try (Buffer read = two.client.node.buffer(MIB)) {
                two.await(remote.read(0, read));
                assertThat(read.segment().mismatch(file)).isNegative();
                assertThat(two.client.card(0).isOpenToPeers(read.segment()))
                        .as("whether the READ's target is open")
                        .isFalse();
            }
            assertThat(two.server.card(0).isOpenToPeers(file))
                    .isEqualTo(!pinsForWriting && !profile.model().hasWindows());
            assertOnFirstPath(two);
        }
    }

    @ParameterizedTest
    @EnumSource
    void largeMessagesCostNoRegistrationOnceTheyFlow(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            two.connect("", ECHO, (_, _) -> {});
            LongSupplier registrations = () ->
                    two.client.card(0).calls(Call.REGISTER) + two.server.card(0).calls(Call.REGISTER);
            for (int bytes : List.of(300_000, MIB, 5 * MIB + 1)) {
                echo(two, bytes, 24 * MIB / bytes);
                long before = registrations.getAsLong();
                long copiedBefore = two.server.node.stats().get(Metric.BYTES_COPIED);
                long sentBefore = two.client.card(0).calls(Call.POST);
                echo(two, bytes, 3);
                // The server copies each reply.
                boolean inPieces = bytes > 2 * MIB && !(profile == Profile.CONNECTX || profile == Profile.INFINIBAND);
                assertThat(two.server.node.stats().get(Metric.BYTES_COPIED) - copiedBefore)
                        .isEqualTo((inPieces ? 6L : 3L) * bytes);
                assertThat(registrations.getAsLong())
                        .as("registrations at %d bytes", bytes)
                        .isEqualTo(before);
                assertThat(two.client.card(0).calls(Call.POST) - sentBefore)
                        .as("posts, of which frames would take more")
                        .isLessThan(3L * bytes / 16_384);
            }
            assertOnFirstPath(two);
        }
    }

    @Test
    void theLargeArenaIsGivenBackOnceIdleAndTakenAgainOnDemand() throws Exception {
        try (var two = new TwoMachines(Profile.INTEL, 1, "pool-idle=0")) {
            two.connect("", ECHO, (_, _) -> {});
            for (int round = 0; round < 2; round++) {
                echo(two, MIB, 8);
                assertThat(two.server.card(0).lockedBytes()).isGreaterThan(8 * MIB);
                two.sim.runFor(Duration.ofSeconds(70));
                assertThat(two.server.card(0).lockedBytes()).isLessThan(2 * MIB);
            }
        }
    }

    @Test
    void arenasTakeAQuarterOfTheBudgetAtMostAndAreGrantedAgainOnceTheirPeersHaveGone() throws Exception {
        try (var two = new TwoMachines(Profile.INTEL, 1, "max-memory=16 MiB")) {
            List<Connection> peers = new ArrayList<>(List.of(two.connect("", _ -> (_, _) -> {}, (_, _) -> {})));
            while (peers.size() < 8) {
                peers.add(two.await(
                        two.client.loop.connectAsync(two.listener.address().toString(), (_, _) -> {})));
            }
            LongSupplier withSlots = () -> {
                for (int round = 0; round < 2; round++) {
                    peers.forEach(
                            peer -> assertThat(peer.trySend(new byte[10_000])).isEqualTo(SendResult.ACCEPTED));
                    two.sim.runFor(Duration.ofSeconds(3));
                }
                return peers.stream()
                        .filter(peer -> peer.stats().get(Metric.SLOT_MESSAGES) > 0)
                        .count();
            };
            assertThat(withSlots.getAsLong()).isEqualTo(4);

            List<Connection> first = peers.stream()
                    .filter(peer -> peer.stats().get(Metric.SLOT_MESSAGES) > 0)
                    .toList();
            first.forEach(peer -> peer.executor().execute(peer::close));
            peers.removeAll(first);
            two.sim.runFor(Duration.ofSeconds(3));
            assertThat(withSlots.getAsLong()).isEqualTo(4);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "INTEL"})
    void aHandlerThatPausesAsItChoosesABufferGetsNoMessageUntilItResumes(Profile profile) throws Exception {
        try (var two = new TwoMachines(profile, 1)) {
            List<Connection> paused = new ArrayList<>();
            int[] delivered = {0};
            two.connect(
                    "",
                    _ -> new Handler() {
                        @Override
                        public Buffer onLargeMessage(Connection connection, long length) {
                            connection.pause();
                            paused.add(connection);
                            return two.server.node.buffer(length);
                        }

                        @Override
                        public void onMessage(Connection connection, Message message) {
                            delivered[0]++;
                        }
                    },
                    (_, _) -> {});
            for (int sent = 0; sent < 10; sent++) {
                assertThat(two.connection.trySend(random(two, MIB))).isEqualTo(SendResult.ACCEPTED);
                two.sim.runFor(Duration.ofMillis(20));
                assertThat(delivered[0]).isEqualTo(sent);
                paused.removeLast().resume();
                two.sim.runFor(Duration.ofMillis(20));
            }
            assertThat(delivered[0]).isEqualTo(10);
        }
    }

    @Test
    void underTheUsualLockedMemoryLimitLargeMessagesStillAvoidFrames() throws Exception {
        try (var two = new TwoMachines(Profile.INTEL, 1)) {
            two.server.card(0).setLockedMemoryLimit(8 * MIB);
            two.connect("", ECHO, (_, _) -> {});
            echo(two, MIB, 8);
            long before = two.client.card(0).calls(Call.POST);
            echo(two, MIB, 1);

            assertThat(two.client.card(0).calls(Call.POST) - before).isLessThan(64);
            assertOnFirstPath(two);
        }
    }

    @Test
    void aListenerFollowsItsAddressToAnotherCard() throws Exception {
        try (var two = new TwoMachines(Profile.CONNECTX, 1)) {
            two.connect("rdmacm://", ECHO, (_, _) -> {});
            two.server.card(0).moveAddress();
            two.sim.runFor(Duration.ofSeconds(1));

            assertThat(two.await(two.client.loop.connectAsync(
                                    two.listener.address().toString(), (_, _) -> {}))
                            .transport())
                    .isEqualTo(Transport.RDMA);
            echo(two, 100, 1);
        }
    }

    private static void runMix(TwoMachines two) throws FarwireException {
        CheckedMix mix = two.startMix("");
        assertOnFirstPath(two);
        two.finish(mix);
    }

    private static void assertOnFirstPath(TwoMachines two) {
        assertThat(two.connection.transport()).isEqualTo(Transport.RDMA);
        assertThat(two.count(Metric.PATHS_FAILED)).isZero();
        assertThat(two.warnings).isEmpty();
    }

    private static RemoteRegion announce(TwoMachines two, MemorySegment memory, Access... rights)
            throws FarwireException {
        two.server.node.borrowRegion(memory).announceToAll(1, 0, memory.byteSize(), rights);
        return two.await(two.connect("", ECHO, (_, _) -> {}).lookup(1));
    }

    private static MemorySegment map(Path folder, FileChannel.MapMode mode, long bytes, Arena arena)
            throws IOException {
        try (FileChannel file = FileChannel.open(
                folder.resolve("file"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return file.map(mode, 0, bytes, arena);
        }
    }

    private static Buffer random(TwoMachines two, int bytes) {
        byte[] content = new byte[bytes];
        two.sim.random().nextBytes(content);
        Buffer buffer = two.client.node.buffer(bytes);
        buffer.segment().copyFrom(MemorySegment.ofArray(content));
        return buffer;
    }

    private static void echo(TwoMachines two, int bytes, int times) {
        try (Buffer sent = random(two, bytes)) {
            for (int done = 0; done < times; done++) {
                try (Message reply = two.await(two.connection.requestAsync(sent.slice(0, bytes), TIMEOUT))) {
                    assertThat(reply.segment().mismatch(sent.segment())).isNegative();
                }
                two.sim.runFor(Duration.ofMillis(1));
            }
        }
    }
}
