package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;

/** Once the caller has ended a future, in whatever way, its memory is its own again. */
abstract class CancellingContract extends Contract {
    private static final byte REUSED = 0x5A;

    /** Each ends a future, and returns the one that then counts. */
    private static final List<UnaryOperator<CompletableFuture<Void>>> ENDINGS = List.of(
            future -> endedBy(future, () -> future.cancel(true)),
            future -> endedBy(future, () -> future.complete(null)),
            future -> endedBy(future, () -> future.completeExceptionally(new IOException())),
            future -> endedBy(future, () -> future.obtrudeValue(null)),
            future -> future.completeAsync(() -> null),
            future -> future.orTimeout(1, MILLISECONDS),
            future -> future.completeOnTimeout(null, 1, MILLISECONDS),
            future -> future.thenRun(() -> {}).orTimeout(1, MILLISECONDS));

    private Pair pair;
    private Region region;
    private Grant grant;

    @OnEachTransport
    void aReadLeavesItsBufferAloneOnceItsFutureHasEnded() throws Exception {
        int size = scaled(8 * MIB, 2 * MIB);
        RemoteRegion remote = share(size);
        region.segment().fill((byte) 1);
        Buffer into = closing(clientNode.buffer(size));
        MemorySegment reused = MemorySegment.ofArray(new byte[size]).fill(REUSED);
        await(remote.read(0, into));

        for (var ending : ENDINGS) {
            endOf(ending.apply(started(remote.read(0, into))));
            into.segment().fill(REUSED);
            awaitEarlierTransfers(remote);
            assertThat(into.segment().mismatch(reused))
                    .as("ending %d", ENDINGS.indexOf(ending))
                    .isNegative();
        }
        assertLives(pair);
    }

    @OnEachTransport
    void aWriteSendsNothingFromItsBufferOnceItsFutureHasEnded() throws Exception {
        int size = scaled(8 * MIB, 2 * MIB);
        RemoteRegion remote = share(size);
        Buffer from = closing(clientNode.buffer(size));
        MemorySegment zeroes = MemorySegment.ofArray(new byte[size]);

        for (var ending : ENDINGS) {
            from.segment().fill((byte) 0);
            endOf(ending.apply(started(remote.write(0, from))));
            from.segment().fill(REUSED);
            awaitEarlierTransfers(remote);
            assertThat(region.segment().mismatch(zeroes))
                    .as("ending %d", ENDINGS.indexOf(ending))
                    .isNegative();
        }
        assertLives(pair);
    }

    @OnEachTransport
    void aWriteThatIsGivenUpMidwayTakesItsMessageWithIt() throws Exception {
        configure("rdma.max-transfer=64 KiB");
        int size = 3 * MIB;
        RemoteRegion remote = share(size);
        Buffer from = closing(clientNode.buffer(size));
        await(remote.write(0, from));
        from.segment().fill((byte) 1);

        CompletableFuture<Void> written = onLoop(pair.client(), () -> {
            CompletableFuture<Void> begun = remote.writeThenSend(0, payload(1, 10), from);
            // This runs after the iteration that starts the write, and no iteration sends all of it.
            pair.client().executor().execute(() -> begun.cancel(false));
            return begun;
        });

        assertThat(endOf(written)).isInstanceOf(CancellationException.class);
        assertLives(pair);
        assertThat(region.segment().get(JAVA_BYTE, size - 1)).isZero();
    }

    @OnEachTransport
    void aTransferThatHasNotBegunEndsAtOnceThoughItsLoopIsStalled() throws Exception {
        RemoteRegion remote = share(8);
        Buffer from = closing(filled(clientNode, 1, 8));
        AutoCloseable frozen = freeze(pair.client());

        assertThat(remote.writeThenSend(0, payload(1, 10), from).cancel(false)).isTrue();
        assertThat(endOf(remote.read(0, from).orTimeout(1, MILLISECONDS))).isInstanceOf(TimeoutException.class);

        frozen.close();
        assertLives(pair);
        awaitEarlierTransfers(remote);
        assertPayload(from.segment(), 1, 8);
        assertThat(region.segment().toArray(JAVA_BYTE)).containsOnly(0);
    }

    @OnEachTransport
    void aRevocationOrAReleaseTimesOutOnlyOnceThePeerIsShutOut() throws Exception {
        serverNode = node("revoke-timeout=500 ms");
        share(8);
        AutoCloseable frozen = freeze(pair.client());

        List<CompletableFuture<Void>> futures = List.of(grant.revoke(), region.release());
        futures.forEach(future -> future.orTimeout(1, MILLISECONDS));

        for (CompletableFuture<Void> future : futures) {
            assertThat(endOf(future)).isInstanceOf(TimeoutException.class);
            assertThat(pair.server().trySend(payload(0, 1))).isEqualTo(SendResult.CLOSED);
        }
        assertEnds(pair.server(), Code.TIMED_OUT);
        frozen.close();
    }

    @OnEachTransport
    void aFileIsNotReadOnceItsFutureHasEnded() throws Exception {
        Pair pair = pair();
        for (var ending : ENDINGS.subList(4, ENDINGS.size())) {
            SlowFile file = new SlowFile();
            CompletableFuture<Void> sent = pair.client().sendFile(file, 0, 100);
            await(file.reading);

            CompletableFuture<Void> ended = ending.apply(sent);
            Thread.sleep(BRIEFLY.multipliedBy(3));
            assertThat(ended).isNotDone();
            file.mayReturn.complete(null);
            endOf(ended);

            assertLives(pair);
            assertThat(file.reads).hasValue(1);
        }
    }

    private RemoteRegion share(int size) throws Exception {
        pair = pair();
        region = closing(serverNode.allocateRegion(size));
        grant = pair.server().grant(region, 0, size, READ, WRITE);
        return await(pair.client().redeem(grant.token()));
    }

    /** Returns once the loop has had an iteration in which to start the transfer. */
    private CompletableFuture<Void> started(CompletableFuture<Void> transfer) {
        onLoop(pair.client(), () -> 0);
        onLoop(pair.client(), () -> 0);
        return transfer;
    }

    /** Transfers start in order, and READs are answered in order. */
    private void awaitEarlierTransfers(RemoteRegion remote) {
        try (Buffer probe = clientNode.buffer(1)) {
            await(remote.read(0, probe));
        }
    }

    private static CompletableFuture<Void> endedBy(CompletableFuture<Void> future, Runnable call) {
        call.run();
        assertThat(future).isDone();
        return future;
    }

    private static Throwable endOf(CompletableFuture<Void> future) {
        return await(future.handle((_, failure) -> failure));
    }
}
