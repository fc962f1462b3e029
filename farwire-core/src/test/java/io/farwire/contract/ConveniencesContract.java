package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertEnds;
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
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.LaneSubscriber;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.MessagePublisher;
import io.farwire.Node;
import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SubmissionPublisher;

/** The smaller calls around messages and requests. */
abstract class ConveniencesContract extends Contract {
    @OnEachTransport
    void requestsAndRepliesCanBeByteBuffersOrSeveralParts() throws Exception {
        Connection client = pair(Peer.answering((peer, request) -> {
                    MemorySegment whole = request.segment();
                    if (request.length() % 2 == 0) {
                        peer.reply(request.requestId(), request.asByteBuffer());
                    } else {
                        peer.reply(
                                request.requestId(),
                                new MemorySegment[] {whole.asSlice(0, 7), MemorySegment.NULL, whole.asSlice(7)});
                    }
                }))
                .client();

        for (int size : List.of(100, 101, MEDIUM + 1, LARGE, 2 * MIB + 1)) {
            MemorySegment whole = payload(1, size);
            ByteBuffer bytes = whole.asByteBuffer();
            assertPayload(closing(client.request(bytes, DEADLINE)).segment(), 1, size);
            assertThat(bytes.hasRemaining()).isFalse();
            assertPayload(
                    closing(await(client.requestAsync(whole.asByteBuffer(), DEADLINE)))
                            .segment(),
                    1,
                    size);
            assertPayload(
                    closing(client.request(new MemorySegment[] {whole.asSlice(0, 9), whole.asSlice(9)}, DEADLINE))
                            .segment(),
                    1,
                    size);
        }
    }

    @OnEachTransport
    void aNodeListsItsConnectionsWithTheirAttachmentsAndReadsItsSettingsBack() throws Exception {
        clientNode = node("max-message=1m");
        Connection first = pair().client();
        Connection second = pair().client();
        second.attach("tenant");

        assertThat(clientNode.connections()).map(Connection::attachment).containsExactly(null, "tenant");
        first.close();
        assertThat(clientNode.connections()).containsExactly(second);
        assertThat(clientNode.settings().get("Max_Message")).isEqualTo("1 MiB");
        assertThat(clientNode.settings().get("send-queue")).isEqualTo("1 MiB");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> clientNode.settings().get("max-mesage"))
                .withMessageContaining("max-message");
    }

    @OnEachTransport
    void aFactorysThreadsRunTheLoopsAndMayNotBlock() throws Exception {
        clientNode = closing(Node.open(testTransport
                .settings()
                .threadFactory(Thread.ofPlatform().name("mine").factory())
                .build()));
        Pair pair = pair();

        assertThat(onLoop(pair.client(), () -> Thread.currentThread().getName()))
                .isEqualTo("mine");
        onLoop(
                pair.client(),
                () -> assertThatIllegalStateException()
                        .isThrownBy(() -> pair.server().send(payload(0, 1))));
    }

    @OnEachTransport
    void aLoopRunsItsTimersInOrderUnlessCancelledOrClosed() {
        List<String> ran = new ArrayList<>();
        CompletableFuture<Void> never;
        try (Loop loop = clientNode.newLoop()) {
            never = loop.schedule(() -> ran.add("never"), Duration.ofDays(1));
            var _ = loop.schedule(() -> ran.add("first"), Duration.ZERO);
            loop.schedule(() -> ran.add("cancelled"), Duration.ZERO).cancel(false);
            long start = System.nanoTime();
            CompletableFuture<Void> last = loop.schedule(
                    () -> {
                        ran.add("last");
                        throw new IllegalStateException("on purpose");
                    },
                    BRIEFLY);

            Await.until("the timer", () -> loop.poll(BRIEFLY) >= 0 && last.isDone());

            assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(BRIEFLY.toNanos());
            assertThat(last.exceptionNow()).hasMessage("on purpose");
        }
        assertThat(ran).containsExactly("first", "last");
        assertFails(never, Code.CLOSED);
    }

    /** Takes what it is given, and asks for more only when the test does. */
    private static final class Reader implements Flow.Subscriber<Message> {
        final BlockingQueue<Message> messages = new LinkedBlockingQueue<>();
        final CompletableFuture<Void> end = new CompletableFuture<>();
        Flow.Subscription subscription;

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription = given;
        }

        @Override
        public void onNext(Message message) {
            messages.add(message);
        }

        @Override
        public void onError(Throwable failure) {
            end.completeExceptionally(failure);
        }

        @Override
        public void onComplete() {
            end.complete(null);
        }
    }

    @OnEachTransport
    void aSubscribersDemandHoldsAPublisherAtThePeerBack() throws Exception {
        configure(NARROW);
        MessagePublisher arriving = new MessagePublisher();
        Connection client = connect(listen(_ -> arriving), Handler.blocking());
        Reader reader = new Reader();
        arriving.subscribe(reader);
        LaneSubscriber leaving = new LaneSubscriber(client);
        try (SubmissionPublisher<ByteBuffer> source = new SubmissionPublisher<>()) {
            source.subscribe(leaving);
            for (int number = 0; number < 100; number++) {
                source.submit(payload(number, KIB).asByteBuffer());
            }
        }

        reader.subscription.request(2);
        Await.until("two messages", () -> reader.messages.size() == 2);
        settle(client);
        assertThat(reader.messages).hasSize(2);
        assertThat(leaving.done()).isNotDone();
        reader.subscription.request(Long.MAX_VALUE);
        reader.subscription.request(Long.MAX_VALUE);
        await(leaving.done());
        client.close();

        await(reader.end);
        for (int number = 0; number < 100; number++) {
            try (Message message = next(reader.messages)) {
                assertPayload(message.segment(), number, KIB);
            }
        }
    }

    @OnEachTransport
    void aFailureReachesTheSubscriberAndACancellationThePeer() throws Exception {
        MessagePublisher failing = new MessagePublisher();
        Reader reader = new Reader();
        Reader second = new Reader();
        failing.subscribe(reader);
        failing.subscribe(second);
        Connection aborting = connect(listen(_ -> failing), Handler.blocking());
        await(failing.connection());
        aborting.abort();
        assertFails(reader.end, Code.PEER_ABORTED);
        assertThat(second.end.exceptionNow()).hasMessageContaining("only one subscriber");

        MessagePublisher cancelled = new MessagePublisher();
        Connection client = connect(listen(_ -> cancelled), Handler.blocking());
        cancelled.subscribe(reader);
        reader.subscription.cancel();
        assertEnds(client, Code.CLOSED);
    }

    @OnEachTransport
    void aPublisherRefusesASecondConnectionAndGoesOnWithTheFirst() throws Exception {
        MessagePublisher shared = new MessagePublisher();
        Listener listener = listen(_ -> shared);
        Connection first = connect(listener, Handler.blocking());
        await(shared.connection());
        Reader reader = new Reader();
        shared.subscribe(reader);
        reader.subscription.request(1);

        assertEnds(connect(listener, Handler.blocking()), Code.PEER_ABORTED);
        first.send(text("first"));

        assertThat(warnings.next()).contains("threw");
        assertThat(text(closing(next(reader.messages)))).isEqualTo("first");
        assertThat(reader.end).isNotDone();
    }
}
