package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertCode;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Closes that strike at a random moment of another call, and traffic at awkward times. A hang fails the test. */
abstract class Races extends Contract {
    /** Drops messages, and never answers. */
    private static final Handler SINK = new Handler() {
        @Override
        public void onMessage(Connection connection, Message message) {}

        @Override
        public void onRequest(Connection connection, Message request) {}
    };

    private final Random random = new Random(7);

    @OnEachTransport
    void anAbortEndsThisEndsBlockedCalls() throws Exception {
        for (int round = 0; round < scaled(6, 1); round++) {
            Pair pair = pair();
            Blocked calls = blockOn(pair.client());
            dawdle();

            pair.client().abort();

            assertFails(calls.send, Code.ABORTED);
            assertFails(calls.request, Code.ABORTED);
            assertFails(calls.receive, Code.CLOSED);
            assertEnds(pair.client(), Code.ABORTED);
        }
    }

    @OnEachTransport
    void anAbortEndsThePeersBlockedCallsWithTheCauseOfItsConnection() throws Exception {
        for (int round = 0; round < scaled(6, 1); round++) {
            Pair pair = pair();
            Blocked calls = blockOn(pair.client());
            dawdle();

            pair.server().abort();

            Code end = await(pair.client().closed()).code();
            assertThat(end).isIn(testTransport.causesOfAnAbortUnderLoad());
            calls.all().forEach(call -> assertFails(call, end));
        }
    }

    @OnEachTransport
    void aCloseEndsThisEndsBlockedCallsAndDeliversWhatTheyHadSent() throws Exception {
        for (int round = 0; round < scaled(6, 1); round++) {
            Pair pair = pair();
            Blocked calls = blockOn(pair.client());
            dawdle();
            AtomicLong taken = new AtomicLong();
            CompletableFuture<Void> reader = inBackground(() -> takeEverything(pair.server(), taken));

            pair.client().close();

            await(reader);
            calls.all().forEach(call -> assertFails(call, Code.CLOSED));
            assertEnds(pair.client(), Code.CLOSED);
            assertThat(taken).hasValue(metric(pair.client(), Metric.MESSAGES_SUBMITTED));
        }
    }

    @OnEachTransport
    void aCloseEndsThePeersBlockedCallsAsClosedOnlyIfEverythingWasTaken() throws Exception {
        for (int round = 0; round < scaled(6, 1); round++) {
            Pair pair = pair();
            Blocked calls = blockOn(pair.client());
            AtomicLong taken = new AtomicLong();
            CompletableFuture<Void> reader = inBackground(() -> takeEverything(pair.server(), taken));
            dawdle();

            pair.server().close();

            assertFails(reader, Code.CLOSED);
            await(pair.client().closed());
            Code end =
                    taken.get() == metric(pair.client(), Metric.MESSAGES_SUBMITTED) ? Code.CLOSED : Code.CLOSED_EARLY;
            assertEnds(pair.client(), end);
            assertFails(calls.receive, end);
            assertThat(failureOf(calls.send).isSafeToRetry()).isTrue();
            for (CompletableFuture<Void> call : List.of(calls.send, calls.request)) {
                // One that came while the close was under way was refused before the outcome was known.
                FarwireException failure = failureOf(call);
                assertCode(failure, failure.getMessage().contains("draining or closing") ? Code.CLOSED : end);
            }
        }
    }

    @OnEachTransport
    void closingANodeUnderItsSendersFreesNothingThatTheyStillUse() throws Exception {
        Listener listener = listen(_ -> SINK);
        for (int round = 0; round < scaled(12, 2); round++) {
            Node node = node();
            Connection connection = checked(node.connect(listener.address().toString()));
            Blocked calls = blockOn(connection);
            CompletableFuture<Void> buffers = inBackground(() -> sendBuffers(node, connection));
            dawdle();

            node.close();

            calls.all().forEach(call -> assertFails(call, Code.CLOSED));
            assertFails(buffers, Code.CLOSED);
            assertEnds(connection, Code.CLOSED);
        }
    }

    @OnEachTransport
    void closingANodeEndsAPollOnAnotherThread() throws Exception {
        Listener listener = listen(_ -> Traffic.sending(Traffic.ENDLESS));
        for (int round = 0; round < scaled(8, 1); round++) {
            Node node = node();
            Loop loop = node.newLoop();
            Traffic traffic = Traffic.sending(Traffic.ENDLESS);
            CompletableFuture<Void> polling = onItsOwnThread(() -> {
                checked(loop.connect(listener.address().toString(), traffic));
                while (!Thread.interrupted()) {
                    loop.poll(Duration.ofHours(1));
                }
            });
            traffic.awaitReceived(1);
            dawdle();

            node.close();

            assertCode(traffic.awaitEnd(), Code.CLOSED);
            assertThat(thrownBy(polling)).hasMessage("The loop is closed.");
        }
    }

    @OnEachTransport
    void closingAListenerEndsItsAcceptsAndEveryConnectThatWasOnItsWay() throws Exception {
        for (int round = 0; round < scaled(20, 3); round++) {
            Listener listener = listen(_ -> Handler.blocking());
            CompletableFuture<Void> accepting = inBackground(() -> {
                while (!Thread.interrupted()) {
                    listener.accept().abort();
                }
            });
            List<CompletableFuture<Connection>> connects = connectSeveral(clientNode, listener);
            dawdle();

            listener.close();

            assertFails(accepting, Code.CLOSED);
            connects.forEach(connect -> assertThat(endOf(connect).code())
                    .as("%s", endOf(connect))
                    .isIn(causesOfAListenersEnd(Code.PEER_ABORTED)));
        }
    }

    @OnEachTransport
    void closingANodeEndsTheHandshakesAtEitherEnd() throws Exception {
        for (int round = 0; round < scaled(16, 2); round++) {
            Node doomed = node();
            Node server = round % 2 == 0 ? doomed : serverNode;
            Listener listener = closing(server.listen(testTransport.anyPort(), _ -> SINK));
            List<CompletableFuture<Connection>> connects =
                    connectSeveral(round % 2 == 0 ? clientNode : doomed, listener);
            dawdle();

            doomed.close();
            Set<Code> causes = round % 2 == 0 ? causesOfAListenersEnd(Code.CLOSED) : Set.of(Code.CLOSED);
            connects.forEach(connect ->
                    assertThat(endOf(connect).code()).as("%s", endOf(connect)).isIn(causes));
        }
    }

    @OnEachTransport
    void whatBothEndsSendTheInstantTheyConnectArrivesEvenIfOneClosesAtOnce() throws Exception {
        for (int round = 0; round < scaled(30, 4); round++) {
            int count = 1 + random.nextInt(30);
            Traffic client = Traffic.sending(count);
            Traffic server = Traffic.sending(count);
            try (Listener listener = listen(_ -> server)) {
                connect(listener, client);
                (round % 2 == 0 ? client : server).connection().close();
            }
            for (Traffic end : List.of(client, server)) {
                assertCode(end.awaitEnd(), Code.CLOSED);
                assertThat(end.received()).isEqualTo(count);
            }
        }
    }

    @OnEachTransport
    void theRestOfABatchIsDeliveredAfterAHandlerThrows() throws Exception {
        Traffic client = Traffic.sending(0);
        Traffic server = Traffic.answering(0);
        connect(listen(_ -> server), client);
        server.connection().pause();
        client.send(30);
        settle(client.connection());
        server.stumble(10);

        server.connection().resume();

        client.assertFlows();
        assertThat(server.stumblesReported()).isEqualTo(10);
        server.assertOpen();
    }

    private record Blocked(
            CompletableFuture<Void> send, CompletableFuture<Void> receive, CompletableFuture<Void> request) {
        List<CompletableFuture<Void>> all() {
            return List.of(send, receive, request);
        }
    }

    private static Blocked blockOn(Connection connection) {
        return new Blocked(
                onItsOwnThread(() -> {
                    for (long number = 0; !Thread.interrupted(); number++) {
                        connection.send(Traffic.message(number));
                    }
                }),
                inBackground(() -> {
                    if (connection.receive() == null) {
                        throw await(connection.closed());
                    }
                }),
                inBackground(() -> connection.request(payload(0, 0), Duration.ofHours(1))));
    }

    private static void takeEverything(Connection connection, AtomicLong taken) throws Exception {
        for (Message message = connection.receive(); message != null; message = connection.receive()) {
            taken.incrementAndGet();
            message.close();
        }
    }

    private static void sendBuffers(Node node, Connection connection) throws Exception {
        while (!Thread.interrupted()) {
            try (Buffer buffer = filled(node, 1, LARGE)) {
                connection.send(buffer);
            } catch (IllegalStateException invalid) {
                // A buffer is invalid once its node has closed, and no sooner.
                throw connection.closed().resultNow();
            }
        }
    }

    private List<CompletableFuture<Connection>> connectSeveral(Node node, Listener listener) {
        return IntStream.range(0, 4)
                .mapToObj(_ -> node.connectAsync(listener.address().toString(), Handler.blocking()))
                .toList();
    }

    /** Why a connect failed, or why its connection ended. */
    private static FarwireException endOf(CompletableFuture<Connection> connect) {
        return await(connect.thenCompose(Connection::closed).exceptionally(_ -> failureOf(connect)));
    }

    /** A connect may come too late, be cut off in its handshake, or get a connection that then ends. */
    private Set<Code> causesOfAListenersEnd(Code ofAConnection) {
        Set<Code> causes = EnumSet.of(Code.REFUSED, Code.PEER_LOST, ofAConnection);
        if (testTransport.isRdma()) {
            causes.add(Code.LINK_FAILED);
        }
        // Linux's iWARP manager drops a request that it has queued for a closing listener, and sends no rejection.
        if (testTransport == TestTransport.RDMACM && Lab.driver() == Driver.SIW) {
            causes.add(Code.UNREACHABLE);
        }
        return causes;
    }

    private static Throwable thrownBy(CompletableFuture<Void> call) {
        return await(call.handle((_, _) -> call.exceptionNow()));
    }

    private static CompletableFuture<Void> onItsOwnThread(ThrowingCallable action) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        Thread.ofPlatform().daemon().start(() -> done.completeExceptionally(catchThrowable(action)));
        return done;
    }

    /** As likely to be microseconds as milliseconds. */
    private void dawdle() {
        LockSupport.parkNanos(random.nextLong(1L << random.nextInt(14, scaled(25, 29))));
    }
}
