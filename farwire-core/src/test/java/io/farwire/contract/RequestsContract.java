package io.farwire.contract;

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
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.ReplyHandler;
import io.farwire.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;

/** Requests and replies: each ends exactly once, and a failure says whether it is safe to retry. */
abstract class RequestsContract extends Contract {
    private final Peer server = new Peer();
    private final Replies replies = new Replies();

    /** Notes how each request ended, as "context text" or "context CODE". */
    private static final class Replies implements ReplyHandler {
        final BlockingQueue<String> ends = new LinkedBlockingQueue<>();

        @Override
        public void onReply(long context, Message reply) {
            ends.add(context + " " + text(reply));
        }

        @Override
        public void onFailure(long context, FarwireException failure) {
            ends.add(context + " " + failure.code() + (failure.isSafeToRetry() ? ", safe" : ""));
        }
    }

    @OnEachTransport
    void blockingAndFutureRequestsCarryEverySizeBothWays() throws Exception {
        Connection client = pair(Peer.echo()).client();

        for (int size : List.of(0, 100, 4 * KIB - 20, MEDIUM, LARGE)) {
            assertReply(client.request(payload(1, size), DEADLINE), 1, size);
            assertReply(await(client.requestAsync(payload(2, size), DEADLINE)), 2, size);
            assertReply(await(client.requestAsync(filled(clientNode, 3, size), DEADLINE)), 3, size);
        }
    }

    @OnEachTransport
    void callbackRequestsGetTheirOwnRepliesInWhateverOrderThoseCome() throws Exception {
        Pair pair = pair(server);
        Connection client = pair.client();
        assertThat(client.tryRequest(text("from a thread"), DEADLINE, replies, 0))
                .isEqualTo(ACCEPTED);
        assertThat(client.tryRequest(clientNode.buffer(10), DEADLINE, replies, 1))
                .isEqualTo(ACCEPTED);
        assertThat(onLoop(client, () -> client.tryRequest(text("from the loop"), DEADLINE, replies, 2)))
                .isEqualTo(ACCEPTED);
        List<Long> ids = List.of(next(server.requests), next(server.requests), next(server.requests));

        for (int context : List.of(2, 0, 1)) {
            pair.server().reply(ids.get(context), text("for " + context));
            assertThat(next(replies.ends)).isEqualTo(context + " for " + context);
        }
    }

    @OnEachTransport
    void aBlockingServerReceivesRequestsInOrderWithMessages() throws Exception {
        Pair pair = pair();
        pair.client().send(payload(0, MEDIUM));
        CompletableFuture<Message> reply = pair.client().requestAsync(text("question"), DEADLINE);
        pair.client().send(payload(1, 10));

        expect(pair.server(), 0, MEDIUM);
        Message request = receive(pair.server());
        expect(pair.server(), 1, 10);

        assertThat(text(request)).isEqualTo("question");
        pair.server().reply(request.requestId(), filled(serverNode, 2, LARGE));
        assertReply(await(reply), 2, LARGE);
    }

    @OnEachTransport
    void aMissedDeadlineEndsTheRequestAndItsLateReplyReachesNoOther() throws Exception {
        Pair pair = pair(server);
        assertThat(pair.client().tryRequest(text("patient"), DEADLINE, replies, 1))
                .isEqualTo(ACCEPTED);
        assertThat(pair.client().tryRequest(text("hasty"), Duration.ofSeconds(scaled(3, 6)), replies, 2))
                .isEqualTo(ACCEPTED);
        long patient = next(server.requests);
        long hasty = next(server.requests);

        assertThat(next(replies.ends)).isEqualTo("2 TIMED_OUT");
        assertThat(next(server.cancels)).isEqualTo(hasty);

        settle(pair.client());
        assertThat(pair.client().tryRequest(text("next"), DEADLINE, replies, 3)).isEqualTo(ACCEPTED);
        long successor = next(server.requests);
        pair.server().reply(hasty, text("late"));
        pair.server().reply(successor, text("first"));
        pair.server().reply(successor, text("second"));
        pair.server().reply(patient, text("at last"));
        assertThat(List.of(next(replies.ends), next(replies.ends))).containsExactly("3 first", "1 at last");
        assertFails(() -> pair.client().request(text("blocking"), BRIEFLY), Code.TIMED_OUT);
    }

    @OnEachTransport
    void aReplyThatCrossesACancellationIsDropped() throws Exception {
        Pair pair = pair(server);
        assertThat(pair.client().tryRequest(text("doomed"), DEADLINE, replies, 1))
                .isEqualTo(ACCEPTED);
        long id = next(server.requests);

        AutoCloseable frozen = freeze(pair.server());
        pair.client().cancelRequest(replies, 1);
        assertThat(next(replies.ends)).isEqualTo("1 CANCELLED");
        pair.server().reply(id, payload(0, LARGE));
        frozen.close();

        pair.client().cancelRequest(replies, 1);
        pair.client().close();
        Outcomes.assertEnds(pair.client(), Code.CLOSED);
        assertThat(replies.ends).isEmpty();
    }

    @OnEachTransport
    void cancellingTheFutureOrInterruptingTheCallerTellsThePeer() throws Exception {
        Connection client = pair(server).client();

        CompletableFuture<Message> cancelled = client.requestAsync(text("cancelled"), DEADLINE);
        long id = next(server.requests);
        cancelled.cancel(false);
        assertThat(next(server.cancels)).isEqualTo(id);

        Thread caller = Thread.currentThread();
        CompletableFuture<Void> told = inBackground(() -> {
            long interrupted = next(server.requests);
            caller.interrupt();
            assertThat(next(server.cancels)).isEqualTo(interrupted);
        });
        assertThatThrownBy(() -> client.request(text("interrupted"), DEADLINE))
                .isInstanceOf(InterruptedException.class);
        await(told);
    }

    @OnEachTransport
    void remoteErrorsReachTheCallerAsPlainText() throws Exception {
        clientNode = node("max-message=1 KiB");
        Connection client = pair(Peer.answering((connection, request) -> {
                    switch (text(request)) {
                        case "refuse" -> connection.replyError(request.requestId(), "No such\u001b[0m block.");
                        case "ramble" -> connection.replyError(request.requestId(), "Long. ".repeat(1000));
                        case "too much" -> connection.reply(request.requestId(), payload(0, KIB + 1));
                        default -> throw new IllegalStateException("confidential");
                    }
                }))
                .client();

        assertThat(remoteError(client, "refuse"))
                .hasMessageContainingAll("No such", "block.")
                .hasMessageNotContaining("\u001b");
        assertThat(remoteError(client, "ramble")).hasMessageStartingWith("Long. ");
        assertThat(remoteError(client, "too much")).hasMessageContaining("max-message");
        assertThat(remoteError(client, "throw"))
                .hasMessageContaining("IllegalStateException")
                .hasMessageNotContaining("confidential");
        Await.until("the handler's failure in the log", () -> !warnings.take().isEmpty());
    }

    @OnEachTransport
    void aHandlerThatTakesNoRequestsSaysSo() throws Exception {
        Connection client = connect(listen(_ -> (_, _) -> {}), new Peer());

        assertThat(remoteError(client, "anything")).hasMessageContaining("takes no requests");
    }

    @OnEachTransport
    void atThePeersLimitRequestsAreFullUntilOneIsAnswered() throws Exception {
        serverNode = node("max-requests=3");
        Peer caller = new Peer();
        Pair pair = pair(caller, server);
        for (int context = 0; context < 3; context++) {
            assertThat(pair.client().tryRequest(text("waits"), DEADLINE, replies, context))
                    .isEqualTo(ACCEPTED);
        }

        assertThat(pair.client().tryRequest(text("fourth"), DEADLINE, replies, 3))
                .isEqualTo(FULL);
        assertThat(assertFails(pair.client().requestAsync(text("fourth"), BRIEFLY), Code.TIMED_OUT))
                .matches(FarwireException::isSafeToRetry);

        pair.server().reply(next(server.requests), text("done"));
        Await.until("room", () -> caller.count("writable") > 0);
        assertThat(pair.client().tryRequest(text("fourth"), DEADLINE, replies, 3))
                .isEqualTo(ACCEPTED);
    }

    @OnEachTransport
    void whenTheConnectionDiesOnlyARequestThatNeverLeftIsSafeToRetry() throws Exception {
        serverNode = node("receive-window=4 KiB");
        Pair pair = pair(server);
        assertThat(pair.client().tryRequest(text("seen"), DEADLINE, replies, 1)).isEqualTo(ACCEPTED);
        next(server.requests);
        pair.server().pause();
        for (int number = 0; number < 10; number++) {
            pair.client().send(payload(number, 1000));
        }
        assertThat(pair.client().tryRequest(text("queued"), DEADLINE, replies, 2))
                .isEqualTo(ACCEPTED);

        pair.server().abort();

        await(pair.client().closed());
        assertThat(replies.ends).containsExactlyInAnyOrder("1 PEER_ABORTED", "2 PEER_ABORTED, safe");
    }

    @OnEachTransport
    void repliesOvertakeALaneThatIsPausedAndFull() throws Exception {
        configure("receive-window=64 KiB", "send-queue=64 KiB", "rdma.slot-arena=64 KiB");
        Peer caller = new Peer();
        Pair pair = pair(caller, Peer.echo());
        pair.client().pause();
        fill(pair.server(), MEDIUM);

        for (int size : EACH_PATH) {
            assertReply(pair.client().request(payload(1, size), DEADLINE), 1, size);
        }

        assertThat(caller.messages).isEmpty();
    }

    @OnEachTransport
    void bothEndsCanAskAtOnceForMoreThanTheQueuesHold() throws Exception {
        configure("receive-window=32 KiB", "send-queue=8 KiB", "max-requests=5");
        Pair pair = pair(Peer.echo(), Peer.echo());
        int[] sizes = Payloads.mixedSizes(3, scaled(25, 6));

        IntStream.range(0, 16)
                .mapToObj(thread -> inBackground(() -> {
                    Connection end = thread % 2 == 0 ? pair.client() : pair.server();
                    for (int size : sizes) {
                        assertReply(end.request(payload(thread, size), DEADLINE), thread, size);
                    }
                }))
                .toList()
                .forEach(Outcomes::await);
    }

    private static FarwireException remoteError(Connection client, String request) {
        FarwireException failure = assertFails(() -> client.request(text(request), DEADLINE), Code.REMOTE_ERROR);
        assertThat(failure.isSafeToRetry()).isFalse();
        return failure;
    }

    private static void assertReply(Message reply, int number, int size) {
        try (reply) {
            assertPayload(reply.segment(), number, size);
        }
    }
}
