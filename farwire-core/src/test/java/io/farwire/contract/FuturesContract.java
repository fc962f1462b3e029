package io.farwire.contract;

import static io.farwire.SendResult.FULL;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.RemoteRegion;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.runtime.memory.MemoryBudget;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** Futures wait for room, in order and within the memory budget. */
abstract class FuturesContract extends Contract {
    @OnEachTransport
    void tenThousandFuturesOfMixedSizesAllSucceedWithinTheBudget() throws Exception {
        int budget = 32 * MIB;
        clientNode = node("max-memory=" + budget);
        Connection client = pair(Peer.answering((peer, request) -> {
                    int number = request.getInt(0);
                    assertPayload(request.segment().asSlice(Integer.BYTES), number, request.length() - Integer.BYTES);
                    peer.reply(request.requestId(), request.segment().asSlice(0, Integer.BYTES));
                }))
                .client();
        int[] sizes = Payloads.mixedSizes(1, scaled(10_000, 500));
        MemoryBudget used = ((FarwireNode) clientNode).pool().budget();
        AtomicInteger answered = new AtomicInteger();
        List<CompletableFuture<Void>> all = new ArrayList<>();

        for (int number = 0; number < sizes.length; number++) {
            MemorySegment[] parts = {
                MemorySegment.ofArray(new int[] {number}), payload(number, number % 250 == 0 ? MIB : sizes[number])
            };
            all.add(client.requestAsync(parts, DEADLINE).thenAccept(reply -> {
                try (reply) {
                    assertThat(reply.getInt(0)).isEqualTo(answered.getAndIncrement());
                }
            }));
            assertThat(used.total()).isLessThanOrEqualTo(budget);
        }

        all.forEach(Outcomes::await);
    }

    @OnEachTransport
    void everyFormKeepsItsPlaceBehindThoseThatWait(@TempDir Path folder) throws Exception {
        configure(NARROW);
        Peer server = new Peer();
        Pair pair = pair(new Peer(), server);
        Connection client = pair.client();
        RemoteRegion remote = await(client.redeem(pair.server()
                .grant(serverNode.allocateRegion(KIB), 0, KIB, Access.WRITE)
                .token()));
        pair.server().pause();
        int accepted = fill(client, KIB);
        FileChannel file = closing(FileChannel.open(
                Files.write(folder.resolve("file"), payload(3, LARGE).toArray(ValueLayout.JAVA_BYTE))));

        List<CompletableFuture<Void>> waiting = List.of(
                client.sendAsync(payload(1, 10)),
                client.sendAsync(filled(clientNode, 2, MEDIUM)),
                client.sendFile(file, 0, LARGE),
                remote.writeThenSend(0, payload(4, 10), closing(clientNode.buffer(8))));
        settle(client);
        assertThat(waiting).noneMatch(CompletableFuture::isDone);
        assertThat(client.trySend(payload(0, 1))).isEqualTo(FULL);
        pair.server().resume();
        client.send(payload(5, 10));

        waiting.forEach(Outcomes::await);
        for (int number = 0; number < accepted; number++) {
            server.expect(number, KIB);
        }
        int[] sizes = {10, MEDIUM, LARGE, 10, 10};
        for (int number = 1; number <= sizes.length; number++) {
            server.expect(number, sizes[number - 1]);
        }
    }

    @OnEachTransport
    void whatIsGivenUpWhileItWaitsIsNeverSent() throws Exception {
        configure(NARROW);
        Peer server = new Peer();
        Pair pair = pair(server);
        Connection client = pair.client();
        pair.server().pause();
        int accepted = fill(client, KIB);

        assertThat(client.sendAsync(payload(1, 10)).cancel(false)).isTrue();
        assertThat(client.requestAsync(payload(2, 10), DEADLINE).cancel(false)).isTrue();
        assertThatThrownBy(client.sendAsync(payload(3, 10)).orTimeout(1, TimeUnit.MILLISECONDS)::get)
                .hasCauseInstanceOf(TimeoutException.class);
        assertThat(assertFails(client.requestAsync(payload(4, 10), BRIEFLY), Code.TIMED_OUT)
                        .isSafeToRetry())
                .isTrue();
        CompletableFuture<Void> last = client.sendAsync(payload(5, 10));
        Buffer kept = closing(filled(clientNode, 6, 10));
        assertFails(() -> client.send(kept, BRIEFLY), Code.TIMED_OUT);
        assertPayload(kept.segment(), 6, 10);
        pair.server().resume();
        await(client.drain());

        await(last);
        assertThat(server.messages).hasSize(accepted + 1);
        assertPayload(List.copyOf(server.messages).getLast(), 5, 10);
        assertThat(server.requests).isEmpty();
    }

    @OnEachTransport
    void aCloseDeliversTheSendsThatWaitButDoesNotWaitForAnswers() throws Exception {
        configure("receive-window=8 KiB", "send-queue=8 KiB", "max-requests=1");
        Peer server = new Peer();
        Connection client = pair(server).client();
        CompletableFuture<Message> sent = client.requestAsync(text("sent"), DEADLINE);
        CompletableFuture<Message> unsent = client.requestAsync(text("unsent"), DEADLINE);
        for (int number = 0; number < 100; number++) {
            var _ = client.sendAsync(payload(number, KIB));
        }

        client.close();

        for (int number = 0; number < 100; number++) {
            server.expect(number, KIB);
        }
        assertThat(assertFails(sent, Code.CLOSED).isSafeToRetry()).isFalse();
        assertThat(assertFails(unsent, Code.CLOSED).isSafeToRetry()).isTrue();
        assertFails(client.sendAsync(payload(0, 1)), Code.CLOSED);
    }

    @OnEachTransport
    void whenTheConnectionDiesThoseThatWaitAreSafeToRetry() throws Exception {
        configure(NARROW);
        Pair pair = pair(new Peer());
        pair.server().pause();
        fill(pair.client(), KIB);
        List<CompletableFuture<?>> waiting =
                List.of(pair.client().sendAsync(payload(0, 1)), pair.client().requestAsync(payload(0, 1), DEADLINE));

        pair.server().abort();

        assertThat(waiting)
                .allMatch(future -> assertFails(future, Code.PEER_ABORTED).isSafeToRetry());
    }

    @OnEachTransport
    void aLoopsThreadIsRefusedOnlyAtHalfTheBudget() throws Exception {
        clientNode = node("max-memory=16 MiB");
        Pair pair = pair(new Peer());
        pair.server().pause();
        Connection client = pair.client();

        List<CompletableFuture<Void>> sends = onLoop(
                client,
                () -> Stream.generate(() -> client.sendAsync(payload(0, MIB)))
                        .limit(12)
                        .toList());

        assertThat(sends.subList(0, 7)).noneMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(assertFails(sends.getLast(), Code.LIMIT))
                .hasMessageContaining("max-memory")
                .matches(FarwireException::isSafeToRetry);
        await(client.lane("other").sendAsync(payload(0, 10)));
    }

    @OnEachTransport
    void regionOperationsAndLookupsWaitForThePeersLimit() throws Exception {
        serverNode = node("max-operations=2");
        Connection client = pair(new Peer()).client();
        serverNode.allocateRegion(8).announceToAll(1, 0, 8, Access.ATOMIC);

        List<CompletableFuture<RemoteRegion>> lookups =
                Stream.generate(() -> client.lookup(1)).limit(50).toList();
        List<CompletableFuture<Long>> additions = lookups.stream()
                .map(Outcomes::await)
                .map(remote -> remote.fetchAndAdd(0, 1))
                .toList();

        assertThat(additions)
                .map(Outcomes::await)
                .isSorted()
                .doesNotHaveDuplicates()
                .endsWith(49L);
    }

    @OnEachTransport
    void aChainOfSendsDoesNotGrowTheStack() throws Exception {
        AtomicInteger received = new AtomicInteger();
        Connection client =
                pair(Peer.that((_, _) -> received.incrementAndGet())).client();
        int count = scaled(100_000, 20_000);
        CompletableFuture<Void> done = new CompletableFuture<>();

        client.executor().execute(() -> chain(client, count, done));

        await(done);
        await(client.drain());
        assertThat(received).hasValue(count);
    }

    private static void chain(Connection client, int left, CompletableFuture<Void> done) {
        if (left == 0) {
            done.complete(null);
            return;
        }
        var _ = client.sendAsync(new byte[1])
                .thenRun(() -> chain(client, left - 1, done))
                .exceptionally(thrown -> {
                    done.completeExceptionally(thrown);
                    return null;
                });
    }

    @OnEachTransport
    void aWriteThenSendGetsItsTurnAmongEndlessReads() throws Exception {
        configure("max-operations=1");
        Peer server = new Peer();
        Pair pair = pair(server);
        RemoteRegion remote = await(pair.client()
                .redeem(pair.server()
                        .grant(serverNode.allocateRegion(8), 0, 8, Access.READ, Access.WRITE)
                        .token()));
        CompletableFuture<Void> sent = new CompletableFuture<>();
        List<CompletableFuture<Void>> readers = Stream.generate(
                        () -> readUntil(sent, remote, closing(clientNode.buffer(8))))
                .limit(3)
                .toList();

        await(remote.writeThenSend(0, payload(1, 10), closing(clientNode.buffer(8))));
        sent.complete(null);

        server.expect(1, 10);
        readers.forEach(Outcomes::await);
    }

    private static CompletableFuture<Void> readUntil(CompletableFuture<Void> stop, RemoteRegion remote, Buffer into) {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        readUntil(stop, remote, into, stopped);
        return stopped;
    }

    private static void readUntil(
            CompletableFuture<Void> stop, RemoteRegion remote, Buffer into, CompletableFuture<Void> stopped) {
        var _ = remote.read(0, into).whenComplete((_, failure) -> {
            if (failure != null) {
                stopped.completeExceptionally(failure);
            } else if (stop.isDone()) {
                stopped.complete(null);
            } else {
                readUntil(stop, remote, into, stopped);
            }
        });
    }

    @OnEachTransport
    void aSmallSendDoesNotPassAThreadThatWaitsForTheBudget() throws Exception {
        configure("receive-window=8 KiB", "send-queue=8 KiB", "max-memory=16 MiB");
        Peer server = new Peer();
        Pair pair = pair(server);
        pair.server().pause();
        int accepted = fill(pair.client(), KIB);
        var _ = pair.client().sendAsync(payload(1, 10));
        var _ = whenBlocked(() -> pair.client().sendAsync(payload(2, 4 * MIB)));
        var _ = whenBlocked(() -> pair.client().sendAsync(payload(3, 10)));

        pair.server().resume();

        for (int number = 0; number < accepted; number++) {
            server.expect(number, KIB);
        }
        server.expect(1, 10);
        server.expect(2, 4 * MIB);
        server.expect(3, 10);
    }

    @OnEachTransport
    void aCloseReportsASendThatWaitedBehindRequests() throws Exception {
        configure("max-requests=1");
        Peer server = new Peer();
        Pair pair = pair(server);
        var _ = pair.client().requestAsync(text("sent"), DEADLINE);
        var _ = pair.client().requestAsync(text("waits"), DEADLINE);
        var _ = pair.client().sendAsync(text("behind it"));
        next(server.requests);
        pair.server().abort();
        await(pair.client().closed());

        assertThatThrownBy(pair.client()::close).hasMessageContaining("did not confirm what was last sent");
    }
}
