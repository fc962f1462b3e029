package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.testkit.Await;
import java.io.UncheckedIOException;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** A close delivers everything, however slow the peer, or says what it did not deliver. */
abstract class LossContract extends Contract {
    private static final int MESSAGES = 300;

    /** Credit comes back for a quarter of the window, which these readers need several timeouts to take. */
    private Duration impatientClient() {
        int timeoutMillis = scaled(500, 2500);
        clientNode = node("close-timeout=" + timeoutMillis + " ms");
        serverNode = node("receive-window=16 KiB");
        return Duration.ofMillis(timeoutMillis);
    }

    private static void sendAll(Connection connection, int count, int size) throws Exception {
        for (int number = 0; number < count; number++) {
            connection.send(payload(number, size));
        }
    }

    private static FarwireException assertCloseFails(AutoCloseable closeable, Code code) {
        UncheckedIOException thrown = catchThrowableOfType(UncheckedIOException.class, closeable::close);
        assertThat(thrown).as("what close() threw").isNotNull();
        return assertCode((FarwireException) thrown.getCause(), code);
    }

    /** Takes ten messages in two and a half timeouts, and then the rest at once. */
    private static CompletableFuture<Void> readSlowly(Connection connection, Duration timeout) {
        return inBackground(() -> {
            for (int number = 0; number < MESSAGES; number++) {
                expect(connection, number, 200);
                Thread.sleep(number < 10 ? timeout.dividedBy(4) : Duration.ZERO);
            }
            assertThat(connection.receive()).isNull();
        });
    }

    @OnEachTransport
    void aCloseWaitsForABlockingReaderThatIsSlowButNeverStops() throws Exception {
        Duration timeout = impatientClient();
        Pair pair = pair();
        sendAll(pair.client(), MESSAGES, 200);
        CompletableFuture<Void> reader = readSlowly(pair.server(), timeout);

        pair.client().close();

        assertEnds(pair.client(), Code.CLOSED);
        await(reader);
    }

    @OnEachTransport
    void closingTheNodeWaitsForItToo() throws Exception {
        Duration timeout = impatientClient();
        Pair pair = pair();
        sendAll(pair.client(), MESSAGES, 200);
        CompletableFuture<Void> reader = readSlowly(pair.server(), timeout);

        clientNode.close();

        assertEnds(pair.client(), Code.CLOSED);
        await(reader);
    }

    @OnEachTransport
    void aCloseWaitsForASlowCallbackThoughAllItsMessagesCameInOneBatch() throws Exception {
        int timeoutMillis = scaled(2000, 5000);
        clientNode = node("close-timeout=" + timeoutMillis + " ms");
        AtomicInteger received = new AtomicInteger();
        Pair pair = pair(Peer.that((_, _) -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(timeoutMillis) / 20);
            received.incrementAndGet();
        }));
        pair.server().pause();
        sendAll(pair.client(), 40, 10);
        settle(pair.client());
        pair.server().resume();

        pair.client().close();

        assertEnds(pair.client(), Code.CLOSED);
        assertThat(received).hasValue(40);
    }

    @OnEachTransport
    void aCloseThatGivesUpThrowsOnceAndSaysHowMuchWasNotConfirmed() throws Exception {
        clientNode = node("close-timeout=" + scaled(300, 2000) + " ms");
        Peer server = new Peer();
        Pair pair = pair(server);
        pair.client().send(payload(0, 1000));
        server.expect(0, 1000);
        pair.server().pause();
        sendAll(pair.client(), 7, 100);

        assertThat(assertCloseFails(pair.client(), Code.TIMED_OUT)).hasMessageContaining("7 messages (700 bytes)");
        pair.client().close();
    }

    @OnEachTransport
    void closingTheNodeThrowsForTheConnectionsThatItCouldNotFinish() throws Exception {
        clientNode = node("close-timeout=" + scaled(300, 2000) + " ms");
        for (int i = 0; i < 2; i++) {
            Pair pair = pair(new Peer());
            pair.server().pause();
            sendAll(pair.client(), 3, 100);
        }

        assertThatThrownBy(clientNode::close)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContainingAll("3 messages (300 bytes)", "2 connections");
    }

    @OnEachTransport
    void aBlockingReaderThatClosesWithMessagesUntakenSaysHowMany() throws Exception {
        Pair pair = pair();
        sendAll(pair.client(), 100, 100);
        await(pair.client().drain());
        expect(pair.server(), 0, 100);

        pair.server().close();

        assertEnds(pair.client(), Code.CLOSED_EARLY);
        assertThat(assertCloseFails(pair.client(), Code.CLOSED_EARLY)).hasMessageContaining("99 messages (9900 bytes)");
    }

    @OnEachTransport
    void closingTheNodeReportsAnEarlierLossOfABlockingConnectionThatWasNeverClosed() throws Exception {
        clientNode = node();
        Pair pair = pair();
        sendAll(pair.client(), 25, 100);
        await(pair.client().drain());
        pair.server().close();
        Await.until("the end", () -> clientNode.stats().get(Metric.CONNECTIONS) == 0);

        assertThat(assertCloseFails(clientNode, Code.CLOSED_EARLY)).hasMessageContaining("25 messages");
    }

    @OnEachTransport
    void closingTheNodeDoesNotRepeatALossWhoseCauseTheApplicationHasAskedFor() throws Exception {
        clientNode = node();
        Pair pair = pair();
        sendAll(pair.client(), 25, 100);
        await(pair.client().drain());
        pair.server().close();
        assertEnds(pair.client(), Code.CLOSED_EARLY);

        assertThatNoException().isThrownBy(clientNode::close);
    }

    @OnEachTransport
    void aCloseAfterAFailureThrowsOnlyIfAMessageMayBeLost() throws Exception {
        Pair answered =
                pair(Peer.answering((connection, request) -> connection.reply(request.requestId(), new byte[1])));
        answered.client().send(payload(0, 10));
        answered.client().request(payload(1, 10), DEADLINE).close();
        answered.server().abort();
        assertEnds(answered.client(), Code.PEER_ABORTED);
        answered.client().close();

        Pair unread = pair(new Peer());
        unread.server().pause();
        unread.client().send(payload(0, 10));
        unread.server().abort();
        assertEnds(unread.client(), Code.PEER_ABORTED);
        assertThat(assertCloseFails(unread.client(), Code.PEER_ABORTED)).hasMessageContaining("1 message (10 bytes)");
    }

    @OnEachTransport
    void aFileReplyIsDeliveredThoughACloseFollowsAtOnce(@TempDir Path folder) throws Exception {
        Path path = Files.write(folder.resolve("reply"), payload(5, LARGE).toArray(ValueLayout.JAVA_BYTE));
        FileChannel file = closing(FileChannel.open(path));
        Pair pair = pair(Peer.answering((connection, request) -> {
            var _ = connection.replyFile(request.requestId(), file, 0, LARGE);
            connection.close();
        }));

        try (Message reply = pair.client().request(new byte[1], DEADLINE)) {
            assertPayload(reply.segment(), 5, LARGE);
        }
        assertEnds(pair.server(), Code.CLOSED);
        assertFails(pair.server().replyFile(1, file, 0, 1), Code.CLOSED);
    }

    @OnEachTransport
    void closesAtOnceFromBothEndsAndSeveralThreadsAllEndInGoodOrder() throws Exception {
        for (int round = 0; round < scaled(40, 3); round++) {
            Peer server = new Peer();
            Pair pair = pair(server);
            sendAll(pair.client(), 4, MEDIUM);
            CyclicBarrier start = new CyclicBarrier(3);

            List<CompletableFuture<Void>> closes = Stream.of(pair.client(), pair.client(), pair.server())
                    .map(end -> inBackground(() -> {
                        start.await();
                        end.close();
                    }))
                    .toList();

            closes.forEach(Outcomes::await);
            assertEnds(pair.client(), Code.CLOSED);
            assertEnds(pair.server(), Code.CLOSED);
            assertThat(server.messages).hasSize(4);
        }
    }

    @OnEachTransport
    void aRequestAndACloseFinishOnALoopWhoseThreadHasEnded() throws Exception {
        Peer server = Peer.answering((connection, request) -> connection.reply(request.requestId(), request.segment()));
        Listener listener = listen(_ -> server);
        Loop loop = node().newLoop();
        FutureTask<Connection> connect = new FutureTask<>(() -> loop.connect(listener.address()));
        Thread.ofPlatform().start(connect).join();
        Connection client = checked(connect.get());

        try (Message reply = client.request(payload(1, 10), DEADLINE)) {
            assertPayload(reply.segment(), 1, 10);
        }
        client.send(payload(2, LARGE));
        client.close();

        assertEnds(client, Code.CLOSED);
        server.expect(2, LARGE);
    }

    @OnEachTransport
    void aRequestAndACloseGiveUpOnALoopWhoseThreadNoLongerPolls() throws Exception {
        Listener listener = listen(_ -> new Peer());
        Loop loop = node("close-timeout=100 ms").newLoop();
        ExecutorService owner = closing(Executors.newSingleThreadExecutor());
        Connection client = checked(await(owner.submit(() -> loop.connect(listener.address()))));

        assertFails(() -> client.request(payload(1, 10), BRIEFLY), Code.TIMED_OUT);
        client.send(payload(2, 10));
        assertThat(assertCloseFails(client, Code.TIMED_OUT)).hasMessageContaining("Nobody polls its loop");
    }
}
