package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.node.FarwireNode;
import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The node's memory budget, memory that the application leaks, and threads that wait for space. */
abstract class BudgetContract extends Contract {

    private static final int BUDGET = 2 * MIB;
    private static final String SMALL_BUDGET = "max-memory=" + BUDGET;

    /** More than a quarter of the budget, so that only one fits the half which large messages may have. */
    private static final int BIG = 600 * KIB;

    private static long inUse(Node node) {
        return ((FarwireNode) node).pool().budget().total();
    }

    private List<Pair> pairs(int count) throws Exception {
        List<Pair> pairs = new ArrayList<>();
        while (pairs.size() < count) {
            pairs.add(pair());
        }
        return pairs;
    }

    @OnEachTransport
    void largeMessagesWaitForMemoryAndArriveInWhicheverOrderTheReaderWants() throws Exception {
        configure(SMALL_BUDGET);
        List<Pair> pairs = pairs(8);
        List<CompletableFuture<Void>> senders = new ArrayList<>();
        for (Pair pair : pairs) {
            int number = senders.size();
            senders.add(inBackground(() -> pair.client().send(payload(number, BIG))));
            Await.until("the send", () -> metric(pair.client(), Metric.MESSAGES_SUBMITTED) == 1);
            settle(pair.client());
        }
        assertThat(inUse(serverNode)).isLessThan(BUDGET);
        assertThat(inUse(clientNode)).isLessThan(BUDGET);

        for (int number = pairs.size() - 1; number >= 0; number--) {
            expect(pairs.get(number).server(), number, BIG);
        }
        senders.forEach(Outcomes::await);
    }

    @OnEachTransport
    void peersThatWaitForMemoryAreServedInTheOrderInWhichTheyCame() throws Exception {
        serverNode = node(SMALL_BUDGET);
        BlockingQueue<Message> kept = new LinkedBlockingQueue<>();
        for (int number = 0; number < 7; number++) {
            Pair pair = pair(Peer.keeping(kept));
            pair.client().send(payload(number, BIG));
            if (number < 3) {
                int held = number + 1;
                Await.until("a message that needs no wait", () -> kept.size() == held);
            }
            settle(pair.client());
        }
        assertThat(kept).as("one within the budget, and two beyond it").hasSize(3);

        for (int number = 0; number < 7; number++) {
            try (Message message = next(kept)) {
                assertPayload(message.segment(), number, BIG);
                if (number < 6) {
                    // Two that were let in together could finish in either order.
                    Await.until("the next", () -> !kept.isEmpty());
                }
            }
        }
    }

    @OnEachTransport
    void messagesForwardedToPeersThatDoNotReadKeepNoOthersFromArriving() throws Exception {
        configure(SMALL_BUDGET);
        BlockingQueue<SendResult> echoes = new LinkedBlockingQueue<>();
        List<SendResult> results = new ArrayList<>();

        for (int number = 0; number < 5; number++) {
            Pair pair = pair(Peer.that((from, message) -> echoes.add(from.trySend(message))));
            pair.client().pause();
            pair.client().send(payload(number, BIG));
            results.add(next(echoes));
        }

        assertThat(results.subList(0, 2))
                .as("one within the budget, and one beyond it")
                .containsOnly(SendResult.ACCEPTED);
        assertThat(results.subList(2, 5)).containsOnly(SendResult.FULL);
    }

    @OnEachTransport
    void aMessageLargerThanTheWholeBudgetStillArrivesAndHoldingItBlocksNothing() throws Exception {
        configure("max-memory=1 MiB");
        Pair pair = pair();
        CompletableFuture<Void> sender = inBackground(() -> {
            pair.client().send(payload(0, 1100 * KIB));
            pair.client().send(payload(1, BIG));
            pair.client().send(payload(2, 10));
        });

        assertPayload(receive(pair.server()).segment(), 0, 1100 * KIB);
        expect(pair.server(), 1, BIG);
        expect(pair.server(), 2, 10);
        await(sender);
    }

    @OnEachTransport
    void oneThreadCanSendAMessageLargerThanTheBudgetAndThenReceiveIt() throws Exception {
        configure("max-memory=1 MiB");
        Pair pair = pair();

        for (int number = 0; number < 2; number++) {
            pair.client().send(payload(number, 1100 * KIB));
            expect(pair.server(), number, 1100 * KIB);
        }
    }

    @OnEachTransport
    void endsThatAllSendBeforeTheyReceiveDoNotDeadlock() throws Exception {
        configure("max-memory=1 MiB");
        List<CompletableFuture<Void>> exchanges = new ArrayList<>();

        for (Pair pair : pairs(3)) {
            for (Connection end : List.of(pair.client(), pair.server())) {
                exchanges.add(inBackground(() -> {
                    end.send(payload(0, BIG));
                    expect(end, 0, BIG);
                }));
            }
        }

        exchanges.forEach(Outcomes::await);
    }

    @OnEachTransport
    void aPeerThatTakesNothingLosesTheMemoryThatOthersWaitFor() throws Exception {
        clientNode = node(SMALL_BUDGET, "idle-timeout=" + scaled(2, 8) + " s");
        Pair stopped = pair(new Peer());
        Peer server = new Peer();
        Pair healthy = pair(server);
        stopped.server().pause();
        assertThat(stopped.client().trySend(payload(0, 2 * BIG))).isEqualTo(SendResult.ACCEPTED);

        healthy.client().send(payload(1, 2 * BIG), DEADLINE);

        server.expect(1, 2 * BIG);
        assertEnds(stopped.client(), Code.LIMIT);
        assertThat(warnings.take()).allMatch(line -> line.contains("wait for memory"));
    }

    @OnEachTransport
    void oneLargeReplyToAFrozenReaderStopsNoOtherPeersRequests() throws Exception {
        serverNode = node(SMALL_BUDGET);
        Pair healthy = pair(Peer.echo());
        clientNode = node();
        Peer server = new Peer();
        Pair slow = pair(server);
        CompletableFuture<Message> reply = slow.client().requestAsync(new byte[1], DEADLINE);
        long id = next(server.requests);
        AutoCloseable frozen = freeze(slow.client());
        slow.server().reply(id, payload(0, 4 * BIG));

        healthy.client().request(new byte[1], DEADLINE).close();

        frozen.close();
        await(reply).close();
    }

    @OnEachTransport
    void aTrySendThatFindsNoMemoryIsToldWhenThereIsSome() throws Exception {
        clientNode = node(SMALL_BUDGET);
        List<Pair> stopped = List.of(pair(new Peer()), pair(new Peer()));
        for (Pair pair : stopped) {
            pair.server().pause();
            assertThat(pair.client().trySend(payload(0, 2 * BIG)))
                    .isEqualTo(stopped.indexOf(pair) == 0 ? SendResult.ACCEPTED : SendResult.FULL);
        }
        Peer client = new Peer();
        Peer server = new Peer();
        Pair pair = pair(client, server);
        assertThat(pair.client().trySend(payload(1, 2 * BIG))).isEqualTo(SendResult.FULL);
        assertThat(pair.client().trySend(payload(0, 10))).isEqualTo(SendResult.ACCEPTED);
        settle(pair.client());
        assertThat(client.count("writable")).isZero();

        // The second in the queue never asks again, and must not keep the memory from the third.
        stopped.getFirst().server().resume();

        Await.until("onWritable", () -> client.count("writable") == 1);
        pair.client().send(payload(1, 2 * BIG), DEADLINE);
        server.expect(0, 10);
        server.expect(1, 2 * BIG);
    }

    @OnEachTransport
    void aThreadThatRepliesToASlowReaderWaitsRatherThanPilingRepliesUp() throws Exception {
        serverNode = node(SMALL_BUDGET);
        clientNode = node();
        Peer server = new Peer();
        Pair pair = pair(server);
        int count = 24;
        List<CompletableFuture<Message>> replies = IntStream.range(0, count)
                .mapToObj(_ -> pair.client().requestAsync(new byte[1], DEADLINE))
                .toList();
        Await.until("the requests", () -> server.requests.size() == count);
        AutoCloseable frozen = freeze(pair.client());

        FutureTask<Void> replying = new FutureTask<>(() -> {
            for (int number = 0; number < count; number++) {
                pair.server().reply(server.requests.remove(), payload(number, LARGE));
            }
            return null;
        });
        Thread replier = Thread.ofPlatform().start(replying);
        Await.until("the wait", () -> replier.getState() == Thread.State.TIMED_WAITING || replying.isDone());
        assertThat(replying).isNotDone();
        assertThat(inUse(serverNode)).isLessThanOrEqualTo(BUDGET);

        frozen.close();
        for (int number = 0; number < count; number++) {
            try (Message reply = await(replies.get(number))) {
                assertPayload(reply.segment(), number, LARGE);
            }
        }
        await(replying);
    }

    @OnEachTransport
    void aLoopThatRepliesPastTheWholeBudgetFailsThoseRequestsAndNoOthers() throws Exception {
        serverNode = node(SMALL_BUDGET);
        Peer server = new Peer();
        Pair pair = pair(server);
        List<CompletableFuture<Message>> replies = IntStream.range(0, 10)
                .mapToObj(_ -> pair.client().requestAsync(new byte[1], DEADLINE))
                .toList();
        Await.until("the requests", () -> server.requests.size() == replies.size());

        onLoop(pair.server(), () -> {
            server.requests.forEach(id -> pair.server().reply(id, payload(0, BIG)));
            return true;
        });

        // Three blocks of 768 KiB pass the limit.
        replies.subList(0, 3).forEach(reply -> await(reply).close());
        replies.subList(3, 10)
                .forEach(reply ->
                        assertThat(assertFails(reply, Code.REMOTE_ERROR)).hasMessageContaining("max-memory"));
    }

    @OnEachTransport
    void repliesThatTheApplicationHoldsNeverStopMessages() throws Exception {
        clientNode = node(SMALL_BUDGET, "max-retained=1 MiB");
        Pair pair =
                pair(Peer.answering((connection, request) -> connection.reply(request.requestId(), payload(0, BIG))));
        for (int held = 0; held < 6; held++) {
            closing(pair.client().request(new byte[1], DEADLINE));
        }

        for (int size : EACH_PATH) {
            pair.server().send(payload(1, size));
            assertPayload(receive(pair.client()).segment(), 1, size);
        }
    }

    @OnEachTransport
    void whatTheApplicationDropsUnclosedIsReclaimedAndLoggedOnce() throws Exception {
        clientNode = node();
        Pair pair = pair(Peer.echo());
        MemorySegment stillUsed =
                filled(clientNode, 3, MEDIUM).length(MEDIUM - 1).segment();
        long before = inUse(clientNode);
        for (int size : EACH_PATH) {
            assertThat(await(pair.client()
                            .requestAsync(payload(0, size), DEADLINE)
                            .thenApply(Message::length)))
                    .isEqualTo(size);
            assertThat(clientNode.buffer(LARGE).length()).isEqualTo(LARGE);
        }

        Await.until("the memory", () -> {
            System.gc();
            // Over RDMA the peer has been granted its slots meanwhile.
            return metric(pair.client(), Metric.RETAINED_BYTES) == 0
                    && inUse(clientNode) < before + LARGE + (testTransport.isRdma() ? MIB : 0);
        });

        assertThat(warnings.next()).contains("never closed");
        closing(filled(clientNode, 4, MEDIUM));
        assertThat(stillUsed.mismatch(payload(3, MEDIUM))).isEqualTo(MEDIUM - 1);
    }

    @OnEachTransport
    void leakedMessagesThatStopDeliveryAreFoundWithNoHelpFromTheApplication() throws Exception {
        serverNode = node("max-retained=1 KiB", "idle-timeout=0");
        AtomicLong bytes = new AtomicLong();
        Pair pair =
                pair(Peer.that((_, message) -> bytes.addAndGet(message.retain().length())));

        for (int number = 0; number < 3; number++) {
            pair.client().send(payload(number, 1000));
        }

        Await.until("the last message", () -> bytes.get() == 3000);
        assertThat(warnings.next()).contains("never closed");
    }

    @OnEachTransport
    void threadsThatWaitForSpaceAreServedInOrder() throws Exception {
        configure("max-requests=1");
        Pair pair = pair();
        List<CompletableFuture<Void>> requests = new ArrayList<>();
        CompletableFuture<Message> first = pair.client().requestAsync(payload(0, 10), DEADLINE);
        for (int number = 1; number <= 12; number++) {
            MemorySegment body = payload(number, 10);
            requests.add(blocked(() -> pair.client().request(body, DEADLINE).close()));
        }

        for (int number = 0; number <= requests.size(); number++) {
            Message request = receive(pair.server());
            assertPayload(request.segment(), number, 10);
            pair.server().reply(request.requestId(), new byte[0]);
        }
        await(first).close();
        requests.forEach(Outcomes::await);

        configure(NARROW);
        Peer server = new Peer();
        Pair narrow = pair(server);
        narrow.server().pause();
        int accepted = fill(narrow.client(), 1000);
        for (int number = accepted; number < accepted + 12; number++) {
            MemorySegment body = payload(number, 1000);
            var _ = blocked(() -> narrow.client().send(body));
        }
        narrow.server().resume();
        for (int number = 0; number < accepted + 12; number++) {
            server.expect(number, 1000);
        }
    }

    @OnEachTransport
    void aCallbackThatAlwaysAsksAgainCannotStarveAThreadThatWaits() throws Exception {
        configure("max-requests=1");
        Pair pair = pair(Peer.echo());
        AtomicBoolean served = new AtomicBoolean();
        ReplyHandler greedy = new ReplyHandler() {
            @Override
            public void onReply(long context, Message reply) {
                if (!served.get()) {
                    var _ = pair.client().tryRequest(payload(0, 1), DEADLINE, this, 0);
                }
            }

            @Override
            public void onFailure(long context, FarwireException failure) {}
        };
        assertThat(pair.client().tryRequest(payload(0, 1), DEADLINE, greedy, 0)).isEqualTo(SendResult.ACCEPTED);

        try (Message reply = pair.client().request(payload(1, 10), DEADLINE)) {
            served.set(true);
            assertPayload(reply.segment(), 1, 10);
        }
    }

    /** Starts a call, and returns once its thread is parked in it. */
    private static CompletableFuture<Void> blocked(ThrowingCallable call) {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        CompletableFuture<Void> done = inBackground(() -> {
            thread.complete(Thread.currentThread());
            call.call();
        });
        Await.until("the wait", () -> await(thread).getState() == Thread.State.TIMED_WAITING);
        return done;
    }
}
