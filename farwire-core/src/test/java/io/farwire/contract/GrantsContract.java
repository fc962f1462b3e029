package io.farwire.contract;

import static io.farwire.Access.ATOMIC;
import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.testkit.Lab;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

/** How a range of a region reaches a peer, and how it is taken back. */
abstract class GrantsContract extends Contract {
    private static final int SIZE = 8 * KIB;

    @OnEachTransport
    void aTokenInAMessageOpensTheRangeOnThatConnectionAlone() throws Exception {
        Pair pair = pair();
        Grant grant = pair.server().grant(region(), 61, 100, READ, WRITE);

        pair.server().send(MemorySegment.ofArray(new long[] {grant.token()}));
        RemoteRegion remote = await(pair.client().redeem(receive(pair.client()).getLong(0)));

        assertThat(remote.length()).isEqualTo(100);
        assertThat(remote.rights()).containsExactlyInAnyOrder(READ, WRITE);
        assertReads(remote, 1, 100);
        assertFails(pair().client().redeem(grant.token()), Code.UNKNOWN_REGION);
    }

    @OnEachTransport
    void anIdBelongsToOneConnectionAndIsFreeAgainOnceRevoked() throws Exception {
        Pair pair = pair();
        Region region = region();
        Grant grant = pair.server().announce(7, region, 0, 100, READ);

        assertReads(await(pair.client().lookup(7)), 0, 100);
        assertFails(pair.client().lookup(8), Code.UNKNOWN_REGION);
        assertFails(pair().client().lookup(7), Code.UNKNOWN_REGION);
        assertThatIllegalArgumentException().isThrownBy(() -> pair.server().announce(7, region, 0, 1, READ));

        grant.close();
        assertFails(pair.client().lookup(7), Code.UNKNOWN_REGION);
        await(pair.server().announce(7, region, 61, 50, READ).ready());
        assertReads(await(pair.client().lookup(7)), 1, 50);
    }

    @OnEachTransport
    void aGrantToAllReachesLateJoinersAndIsRevokedFromAll() throws Exception {
        Pair early = pair();
        Grant grant = region().announceToAll(7, 0, SIZE, READ);
        Pair late = pair();
        List<RemoteRegion> remotes =
                List.of(await(early.client().lookup(7)), await(late.client().lookup(7)));
        remotes.forEach(remote -> assertReads(remote, 0, SIZE));
        assertReads(await(late.client().lookup(7)), 0, SIZE);

        await(grant.revoke());

        remotes.forEach(remote -> assertFails(remote.read(0, closing(clientNode.buffer(1))), Code.UNKNOWN_REGION));
        assertFails(late.client().lookup(7), Code.UNKNOWN_REGION);
        assertLives(early);
    }

    @OnEachTransport
    void aGrantThatMakesNoSenseIsRefusedByItsCaller() throws Exception {
        Connection server = pair().server();
        Region region = region();

        assertThatIndexOutOfBoundsException().isThrownBy(() -> server.grant(region, 1, SIZE, READ));
        assertThatIllegalArgumentException().isThrownBy(() -> server.grant(region, 0, 0, READ));
        assertThatIllegalArgumentException().isThrownBy(() -> server.grant(region, 0, 8));
        assertThatIllegalArgumentException().isThrownBy(() -> server.grant(region, 4, 8, ATOMIC));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> server.grant(closing(clientNode.allocateRegion(8)), 0, 8, READ));
        assertThatIllegalArgumentException().isThrownBy(() -> serverNode.borrowRegion(text("on the heap")));
        region.close();
        assertThatIllegalStateException().isThrownBy(() -> server.grant(region, 0, 8, READ));
    }

    @OnEachTransport
    void grantsPastThePeersLimitFailUntilOneIsRevoked() throws Exception {
        clientNode = node("max-grants=2");
        Pair pair = pair();
        Region region = region();
        Grant first = pair.server().grant(region, 0, 8, READ);
        await(pair.server().grant(region, 0, 8, READ).ready());

        assertFails(pair.server().grant(region, 0, 8, READ).ready(), Code.LIMIT);

        first.close();
        await(pair.server().announce(1, region, 0, 8, READ).ready());
        assertReads(await(pair.client().lookup(1)), 0, 8);
    }

    @OnEachTransport
    void afterARevokeThatRacesWritesNothingLandsAndTheConnectionLives() throws Exception {
        Pair pair = pair();
        Region region = region();
        Buffer ones = closing(clientNode.buffer(SIZE));
        ones.segment().fill((byte) 1);

        for (int round = 0; round < scaled(50, 4); round++) {
            Grant grant = pair.server().grant(region, 0, SIZE, WRITE);
            RemoteRegion remote = await(pair.client().redeem(grant.token()));
            CountDownLatch underWay = new CountDownLatch(1 + round);
            List<CompletableFuture<Void>> writers = IntStream.range(0, 4)
                    .mapToObj(_ -> keepWriting(remote, closing(ones.slice(0, SIZE)), underWay))
                    .toList();
            assertThat(underWay.await(DEADLINE.toSeconds(), TimeUnit.SECONDS)).isTrue();

            await(grant.revoke().thenRun(() -> region.segment().fill((byte) 0)));

            writers.forEach(writer -> assertFails(writer, Code.UNKNOWN_REGION));
            settle(pair.client());
            assertThat(region.segment().toArray(JAVA_LONG)).containsOnly(0);
        }
        assertLives(pair);
    }

    @OnEachTransport
    void aFrozenPeerCannotDelayARevokePastItsDeadline() throws Exception {
        serverNode = node("revoke-timeout=100 ms");
        Pair pair = pair();
        Grant grant = pair.server().grant(region(), 0, SIZE, WRITE);
        await(pair.client().redeem(grant.token()));
        freeze(pair.client());

        await(grant.revoke());

        Outcomes.assertEnds(pair.server(), Code.TIMED_OUT);
    }

    @OnEachTransport
    void aRegionIsFreedAfterItsGrantsAndItsLastSlice() throws Exception {
        Pair pair = pair();
        Pair dead = pair();
        Region region = region();
        RemoteRegion remote = await(
                pair.client().redeem(pair.server().grant(region, 0, SIZE, READ).token()));
        await(dead.server().grant(region, 0, SIZE, READ).ready());
        dead.client().abort();
        Buffer slice = region.slice(0, 10);

        CompletableFuture<Void> released = region.release();
        region.close();

        assertFails(remote.read(0, closing(clientNode.buffer(1))), Code.UNKNOWN_REGION);
        assertThat(released).isNotDone();
        assertPayload(slice.segment(), 0, 10);
        slice.close();
        await(released);
        assertThatIllegalStateException().isThrownBy(() -> region.segment().get(JAVA_BYTE, 0));
    }

    @OnEachTransport
    void borrowedMemoryIsSharedInPlaceAndMayBeFreedAfterItsRelease() throws Exception {
        Pair pair = pair();
        try (Arena arena = Arena.ofShared()) {
            MemorySegment own = arena.allocate(SIZE + 3).asSlice(3);
            Region region = serverNode.borrowRegion(own);
            RemoteRegion remote = await(pair.client()
                    .redeem(pair.server().grant(region, 0, SIZE, WRITE).token()));

            await(remote.write(0, closing(filled(clientNode, 4, SIZE))));
            await(region.release());

            assertPayload(own, 4, SIZE);
        }
        assertLives(pair);
    }

    @OnEachTransport
    void aFileMappedForReadingCanBeGrantedForReadingAlone(@TempDir Path folder) throws Exception {
        Pair pair = pair();
        Path path = Files.write(folder.resolve("data"), payload(3, SIZE).toArray(JAVA_BYTE));
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(path);
                Region region = serverNode.borrowRegion(file.map(FileChannel.MapMode.READ_ONLY, 0, SIZE, arena))) {
            assertReads(
                    await(pair.client()
                            .redeem(pair.server().grant(region, 0, SIZE, READ).token())),
                    3,
                    SIZE);

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> pair.server().grant(region, 0, SIZE, WRITE))
                    .withMessageContaining("read-only");
        }
    }

    /** Linux pins such a mapping for writing, for reading or not at all, depending on its version. */
    @OnEachTransport
    void aFileMappedFromADiskCanBeGrantedForWriting(@TempDir Path folder) throws Exception {
        Pair pair = pair();
        Path path = Files.write(
                Files.createTempFile(Lab.inGuest() ? Lab.guestDisk() : folder, "mapped", ""),
                payload(3, SIZE).toArray(JAVA_BYTE));
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE);
                Region region = serverNode.borrowRegion(file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE, arena));
                Buffer written = filled(clientNode, 4, SIZE)) {
            RemoteRegion remote = await(pair.client()
                    .redeem(pair.server().grant(region, 0, SIZE, READ, WRITE).token()));
            assertReads(remote, 3, SIZE);
            await(remote.write(0, written));
            assertPayload(region.segment(), 4, SIZE);
        } finally {
            Files.delete(path);
        }
    }

    /** The file is sparse, and the limit keeps a card from pinning it whole. */
    @OnEachTransport
    void aGrantOf4GibIsServedEvenIfItCannotBeLocked(@TempDir Path folder) throws Exception {
        long size = 4L << 30;
        configure("rdma.max-locked=64 MiB");
        warnings.allow("could not be opened to the card");
        Pair pair = pair();
        try (Arena arena = Arena.ofShared();
                FileChannel file = FileChannel.open(
                        folder.resolve("data"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE);
                Region region = serverNode.borrowRegion(file.map(FileChannel.MapMode.READ_WRITE, 0, size, arena));
                Buffer written = filled(clientNode, 5, SIZE);
                Buffer read = clientNode.buffer(SIZE)) {
            RemoteRegion remote = await(pair.client()
                    .redeem(pair.server().grant(region, 0, size, READ, WRITE).token()));
            for (long offset : List.of((size - SIZE) / 2, size - SIZE)) {
                await(remote.write(offset, written));
                await(remote.read(offset, read));
                assertPayload(region.segment().asSlice(offset, SIZE), 5, SIZE);
                assertPayload(read.segment(), 5, SIZE);
            }
        }
        assertLives(pair);
    }

    /** A region of the server's that holds payload 0. */
    private Region region() {
        Region region = closing(serverNode.allocateRegion(SIZE));
        region.segment().copyFrom(payload(0, SIZE));
        return region;
    }

    private void assertReads(RemoteRegion remote, int number, int size) {
        try (Buffer into = clientNode.buffer(size)) {
            await(remote.read(0, into));
            assertPayload(into.segment(), number, size);
        }
    }

    /** Writes again and again, and ends with the first failure. */
    private static CompletableFuture<Void> keepWriting(RemoteRegion remote, Buffer from, CountDownLatch writes) {
        return inBackground(() -> {
            while (true) {
                try {
                    remote.write(0, from).get();
                } catch (ExecutionException failed) {
                    throw failed.getCause();
                }
                writes.countDown();
            }
        });
    }
}
