package io.farwire.contract;

import static io.farwire.Access.ATOMIC;
import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.SendResult.FULL;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reads, writes and atomic operations on a peer's region. */
abstract class RemoteMemoryContract extends Contract {
    private Pair pair;
    private MemorySegment memory;

    @OnEachTransport
    void readsAndWritesAtAnyOffsetTouchOnlyTheirRange() throws Exception {
        int capacity = LARGE + 8 * KIB;
        RemoteRegion remote = share(capacity, READ, WRITE);
        MemorySegment model = MemorySegment.ofArray(new byte[capacity]);
        assertThat(memory.mismatch(model)).as("a new region is zeroed").isNegative();
        Random random = new Random(4);

        for (int size : List.of(LARGE, 0, 1, 7, 129, 4 * KIB, 70_000)) {
            int offset = size == 1 ? capacity - 1 : random.nextInt(capacity - size);
            model.asSlice(offset, size).copyFrom(payload(size, size));
            try (Buffer from = filled(clientNode, size, size);
                    Buffer into = clientNode.buffer(size)) {
                await(remote.write(offset, from));
                assertThat(memory.mismatch(model)).as("after %d bytes", size).isNegative();
                await(remote.read(offset, into));
                assertPayload(into.segment(), size, size);
            }
        }
        if (testTransport.isRdma()) {
            assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isZero();
        }
    }

    @OnEachTransport
    void gatherListsAreSplitAtTheLargestTransferAndJoinedAgain() throws Exception {
        configure("rdma.max-transfer=4 KiB");
        int[] cuts = {0, 1, 1, 100, 5000, 5001, 5002, 5003, 300_000, 400_003};
        int total = cuts[cuts.length - 1];
        RemoteRegion remote = share(total + 3, READ, WRITE);
        Buffer source = closing(filled(clientNode, 1, total));
        Region sink = closing(clientNode.allocateRegion(total));
        Buffer[] from = new Buffer[cuts.length - 1];
        Buffer[] into = new Buffer[cuts.length - 1];
        for (int i = 0; i < from.length; i++) {
            from[i] = closing(source.slice(cuts[i], cuts[i + 1] - cuts[i]));
            into[i] = closing(sink.slice(cuts[i], cuts[i + 1] - cuts[i]));
        }

        await(remote.write(3, from));
        await(remote.read(3, into));

        assertPayload(memory.asSlice(3), 1, total);
        assertPayload(sink.segment(), 1, total);
        if (testTransport.isRdma()) {
            assertThat(metric(pair.client(), Metric.WORK_REQUESTS)).isGreaterThan(2L * total / (4 * KIB));
        }
    }

    @OnEachTransport
    void manyCallbackOperationsCanBeInFlightWhileBothEndsArePaused() throws Exception {
        int count = scaled(500, 150);
        RemoteRegion remote = share(count * 64, READ, WRITE);
        pair.client().pause();
        pair.server().pause();
        Buffer source = closing(filled(clientNode, 1, count * 64));
        Region sink = closing(clientNode.allocateRegion(count * 64L));

        all(count, (i, done) -> remote.tryWrite(i * 64L, closing(source.slice(i * 64L, 64)), done));
        all(count, (i, done) -> remote.tryRead(i * 64L, closing(sink.slice(i * 64L, 64)), done));

        assertPayload(sink.segment(), 1, count * 64L);
    }

    @OnEachTransport
    void aBadRangeOrAMissingRightFailsThatOperationAlone() throws Exception {
        RemoteRegion readable = share(64, READ);
        RemoteRegion writable = share(pair, 64, WRITE, ATOMIC);
        Buffer word = closing(filled(clientNode, 1, 8));

        for (long offset : List.of(-1L, 57L, 64L, Long.MAX_VALUE, Long.MIN_VALUE)) {
            assertFails(readable.read(offset, word), Code.BAD_RANGE);
            assertFails(writable.write(offset, word), Code.BAD_RANGE);
            assertFails(writable.fetchAndAdd(offset, 1), Code.BAD_RANGE);
        }
        assertFails(writable.compareAndSwap(4, 0, 1), Code.BAD_RANGE);
        assertFails(readable.write(0, word), Code.ACCESS_DENIED);
        assertFails(readable.fetchAndAdd(0, 1), Code.ACCESS_DENIED);
        assertThat(assertFails(writable.read(0, word), Code.ACCESS_DENIED).isSafeToRetry())
                .isTrue();
        assertThatIllegalArgumentException().isThrownBy(() -> readable.read(0, closing(word.slice(0, 8))));

        assertThat(memory.toArray(JAVA_LONG)).containsOnly(0);
        await(readable.read(56, word));
        assertLives(pair);
    }

    @OnEachTransport
    void atomicOperationsGiveTheEarlierValue() throws Exception {
        RemoteRegion remote = share(24, ATOMIC);

        assertThat(await(remote.fetchAndAdd(8, 0x0102030405060708L))).isZero();
        assertThat(await(remote.fetchAndAdd(8, -8))).isEqualTo(0x0102030405060708L);
        assertThat(await(remote.compareAndSwap(8, 1, 2))).isEqualTo(0x0102030405060700L);
        assertThat(await(remote.compareAndSwap(8, 0x0102030405060700L, -5))).isEqualTo(0x0102030405060700L);

        assertThat(memory.toArray(JAVA_LONG)).containsExactly(0, -5, 0);
    }

    @OnEachTransport
    void additionsFromPeersOnDifferentLoopsAreNeverLost() throws Exception {
        serverNode = node("loops=2");
        Region counter = closing(serverNode.allocateRegion(8));
        counter.announceToAll(1, 0, 8, ATOMIC);
        Listener listener = listen(_ -> new Peer());
        List<RemoteRegion> remotes = List.of(
                await(connect(listener, new Peer()).lookup(1)),
                await(connect(listener, new Peer()).lookup(1)));
        int count = scaled(2000, 200);

        List<Long> earlier = all(count, (i, done) -> remotes.get(i % 2).tryFetchAndAdd(0, 1, done));

        assertThat(earlier.stream().sorted())
                .isEqualTo(LongStream.range(0, count).boxed().toList());
        assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(count);
    }

    @OnEachTransport
    @SuppressWarnings("ThreadPriorityCheck") // The peers need the core that the owner would spin on.
    void additionsOfAnyPeerAndOfTheOwnerAreNeverLostEvenThroughTwoRegions() throws Exception {
        VarHandle word = JAVA_LONG.varHandle();
        MemorySegment counter = Arena.ofAuto().allocate(JAVA_LONG);
        serverNode = node("loops=2");
        closing(serverNode.borrowRegion(counter)).announceToAll(1, 0, 8, Access.values());
        closing(serverNode.borrowRegion(counter)).announceToAll(2, 0, 8, ATOMIC);
        Listener overTcp = closing(serverNode.listen(TestTransport.TCP.anyPort(), _ -> new Peer()));
        Connection first = connect(listen(_ -> new Peer()), new Peer());
        Connection second = checked(clientNode.connect(overTcp.address().toString(), new Peer()), Transport.TCP);
        List<RemoteRegion> remotes = List.of(await(first.lookup(1)), await(first.lookup(2)), await(second.lookup(2)));
        int count = scaled(900, 150);

        CompletableFuture<Void> peers =
                inBackground(() -> all(count, (i, done) -> remotes.get(i % 3).tryFetchAndAdd(0, 1, done)));
        long own = 0;
        for (; !peers.isDone(); own++) {
            long _ = (long) word.getAndAdd(counter, 0L, 1L);
            Thread.yield();
        }

        await(peers);
        assertThat(counter.get(JAVA_LONG, 0)).isEqualTo(count + own);
    }

    /** A lost update is rare, so this shows the cause: no card adds behind the back of the owner's CPU. */
    @OnEachTransport
    void onlyTheOwnersCpuPerformsAnAtomicOperation() throws Exception {
        RemoteRegion remote = share(8, Access.values());
        AutoCloseable frozen = freeze(pair.server());

        CompletableFuture<Long> added = remote.fetchAndAdd(0, 1);
        if (testTransport.isRdma()) {
            // The card answers this, after whatever it was sent before.
            await(remote.read(0, closing(clientNode.buffer(8))));
        }
        assertThat(memory.get(JAVA_LONG, 0)).isZero();

        frozen.close();
        assertThat(await(added)).isZero();
        assertThat(memory.get(JAVA_LONG, 0)).isEqualTo(1);
    }

    @OnEachTransport
    void writtenDataIsInPlaceWhenTheMessageBehindItArrives() throws Exception {
        BlockingQueue<MemorySegment> seen = new LinkedBlockingQueue<>();
        Region region = closing(serverNode.allocateRegion(LARGE));
        Pair pair = pair(Peer.that((_, message) -> seen.add(MemorySegment.ofArray(
                region.segment().asSlice(0, Long.parseLong(text(message))).toArray(JAVA_BYTE)))));
        RemoteRegion remote = await(pair.client()
                .redeem(pair.server().grant(region, 0, LARGE, WRITE).token()));

        assertFails(remote.writeThenSend(LARGE, text("1"), closing(clientNode.buffer(1))), Code.BAD_RANGE);
        for (int size : List.of(0, 100, MEDIUM, LARGE)) {
            try (Buffer from = filled(clientNode, size, size)) {
                CompletableFuture<Void> written = remote.writeThenSend(0, text("" + size), from);
                assertPayload(next(seen), size, size);
                await(written);
            }
        }
    }

    @OnEachTransport
    void atTheLimitOperationsAreFullUntilOneEnds() throws Exception {
        serverNode = node("max-operations=2");
        Peer client = new Peer();
        RemoteRegion remote = share(pair(client, new Peer()), 8, ATOMIC);
        AutoCloseable frozen = freeze(client.connection());
        List<CompletableFuture<Long>> accepted = List.of(remote.fetchAndAdd(0, 1), remote.fetchAndAdd(0, 1));

        assertThat(remote.tryCompareAndSwap(0, 0, 0, new CompletionFuture())).isEqualTo(FULL);
        CompletableFuture<Long> waiting = remote.fetchAndAdd(0, 1);

        frozen.close();
        accepted.forEach(Outcomes::await);
        Await.until("room", () -> client.count("writable") > 0);
        assertThat(await(waiting)).isEqualTo(2);
    }

    @OnEachTransport
    void aCloseFinishesTheOperationsInFlightAndAnAbortEndsThem() throws Exception {
        Buffer from = closing(filled(clientNode, 1, LARGE));
        RemoteRegion remote = share(LARGE, WRITE);
        CompletableFuture<Void> finished = remote.write(0, from);
        pair.client().close();
        await(finished);
        assertPayload(memory, 1, LARGE);
        assertThat(assertFails(remote.write(0, from), Code.CLOSED).isSafeToRetry())
                .isTrue();

        RemoteRegion doomed = share(LARGE, WRITE);
        assertFails(
                onLoop(pair.client(), () -> {
                    CompletableFuture<Void> written = doomed.write(0, from);
                    pair.client().abort();
                    return written;
                }),
                Code.ABORTED);
    }

    private RemoteRegion share(int size, Access... rights) throws Exception {
        return share(pair(), size, rights);
    }

    private RemoteRegion share(Pair between, int size, Access... rights) {
        Region region = closing(serverNode.allocateRegion(size));
        pair = between;
        memory = region.segment();
        return await(pair.client()
                .redeem(pair.server().grant(region, 0, size, rights).token()));
    }

    /** Starts every operation before it waits for any. */
    private static List<Long> all(int count, BiFunction<Integer, CompletionFuture, SendResult> start) {
        List<CompletionFuture> all =
                Stream.generate(CompletionFuture::new).limit(count).toList();
        for (int i = 0; i < count; i++) {
            assertThat(start.apply(i, all.get(i))).isEqualTo(ACCEPTED);
        }
        return all.stream().map(done -> await(done.future)).toList();
    }
}
