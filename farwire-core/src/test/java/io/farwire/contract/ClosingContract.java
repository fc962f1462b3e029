package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.SendListener;
import io.farwire.SendResult;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Drain, close and abort, and handlers that throw. */
abstract class ClosingContract extends Contract {
    private final Peer client = new Peer();
    private final Peer server = new Peer();

    @OnEachTransport
    void aDrainEndsOnceThePeerHasBeenGivenEverythingAndReceivingGoesOn() throws Exception {
        Pair pair = pair(server);
        pair.server().pause();
        for (int size : EACH_PATH) {
            pair.client().send(payload(1, size));
        }

        CompletableFuture<Void> drained = pair.client().drain();

        assertThat(pair.client().trySend(new byte[1])).isEqualTo(SendResult.CLOSED);
        settle(pair.client());
        assertThat(drained).isNotDone();
        pair.server().resume();
        await(drained);
        assertThat(server.messages).hasSize(EACH_PATH.size());
        pair.server().send(payload(2, 10));
        expect(pair.client(), 2, 10);
    }

    @OnEachTransport
    void aCloseFromEitherEndOrBothDeliversWhatEachHadAccepted() throws Exception {
        List<Consumer<Pair>> closes =
                List.of(pair -> pair.client().close(), pair -> pair.server().close(), pair -> {
                    pair.server().executor().execute(pair.server()::close);
                    pair.client().close();
                });
        for (Consumer<Pair> close : closes) {
            List<Peer> peers = List.of(new Peer(), new Peer());
            Pair pair = pair(peers.get(0), peers.get(1));
            for (int size : EACH_PATH) {
                pair.client().send(payload(1, size));
                pair.server().send(payload(1, size));
            }

            close.accept(pair);

            for (Peer peer : peers) {
                assertEnds(peer.connection(), Code.CLOSED);
                assertThat(peer.callbacks).containsExactly("open", "message", "message", "message", "closed");
                for (int size : EACH_PATH) {
                    peer.expect(1, size);
                }
            }
        }
    }

    @OnEachTransport
    void aCloseDoesNotWaitForABlockingReaderWhoStillGetsEverything() throws Exception {
        serverNode = node("receive-window=8 KiB");
        Pair pair = pair();
        for (int number = 0; number < 12; number++) {
            pair.client().send(payload(number, 1000));
        }

        pair.client().close();

        assertEnds(pair.client(), Code.CLOSED);
        for (int number = 0; number < 12; number++) {
            expect(pair.server(), number, 1000);
        }
        assertThat(pair.server().receive()).isNull();
        assertThat(pair.server().receive()).isNull();
    }

    @OnEachTransport
    void aPeerThatClosesWithoutTakingEverythingSaysSo() throws Exception {
        Pair pair = pair(client, server);
        pair.server().pause();
        for (int size : EACH_PATH) {
            pair.client().send(payload(1, size));
        }
        CompletableFuture<Void> drained = pair.client().drain();

        pair.server().close();

        assertEnds(pair.client(), Code.CLOSED_EARLY);
        assertFails(drained, Code.CLOSED_EARLY);
        assertThat(server.messages).isEmpty();
    }

    @OnEachTransport
    void aCloseThatGetsNowhereTimesOutHoweverMuchThePeerSends() throws Exception {
        clientNode = node("close-timeout=200 ms");
        Pair pair = pair(Peer.that((_, _) -> {}), server);
        pair.server().pause();
        pair.client().send(payload(0, 10));
        CompletableFuture<Void> chatter = inBackground(() -> {
            while (pair.server().trySend(new byte[1]) != SendResult.CLOSED) {
                Thread.sleep(5);
            }
        });

        assertThatThrownBy(pair.client()::close).isInstanceOf(UncheckedIOException.class);
        assertEnds(pair.client(), Code.TIMED_OUT);
        await(chatter);
    }

    @OnEachTransport
    void aCloseThatIsStillReceivingIsMakingProgress() throws Exception {
        int timeoutMillis = scaled(600, 1500);
        clientNode = node("close-timeout=" + timeoutMillis + " ms", "receive-window=8 KiB");
        AtomicInteger received = new AtomicInteger();
        Peer slow = Peer.that((_, _) -> {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(timeoutMillis) / 50);
            received.incrementAndGet();
        });
        Pair pair = pair(slow, server);
        for (int number = 0; number < 100; number++) {
            pair.server().send(payload(number, 2000));
        }

        pair.client().close();

        assertEnds(pair.client(), Code.CLOSED);
        assertThat(received).hasValue(100);
    }

    @OnEachTransport
    void anAbortTellsEachEndOnceAndNothingFollows() throws Exception {
        Pair pair = pair(client, server);

        pair.client().abort();

        assertEnds(pair.client(), Code.ABORTED);
        assertEnds(pair.server(), Code.PEER_ABORTED);
        for (Peer peer : List.of(client, server)) {
            Connection connection = peer.connection();
            connection.abort();
            connection.close();
            connection.requestWritable();
            connection.resume();
            assertThat(connection.trySend(new byte[1])).isEqualTo(SendResult.CLOSED);
            assertThat(failureOf(connection.lookup(1)).isSafeToRetry()).isTrue();
            assertThat(failureOf(connection.requestAsync(text("late"), DEADLINE))
                            .isSafeToRetry())
                    .isTrue();
            assertThat(onLoop(connection, () -> List.copyOf(peer.callbacks))).containsExactly("open", "closed");
        }
    }

    @OnEachTransport
    void anAbortIsKnownAsOneEvenWhenTheLinkIsFull() throws Exception {
        configure("receive-window=16 MiB", "send-queue=16 MiB", "shm.ring-size=256 KiB");
        Pair pair = pair(client, Peer.that((_, _) -> {}));
        AutoCloseable frozen = freeze(pair.server());
        onLoop(pair.client(), () -> {
            for (int number = 0; number < 20_000; number++) {
                assertThat(pair.client().trySend(payload(0, 8))).isEqualTo(ACCEPTED);
            }
            return true;
        });

        pair.client().abort();
        assertEnds(pair.client(), Code.ABORTED);
        frozen.close();

        assertThat(await(pair.server().closed()).code()).isIn(testTransport.causesOfAnAbortUnderLoad());
    }

    @OnEachTransport
    void anAbortInsideACallbackStopsDeliveryAtOnce() throws Exception {
        Peer aborting = new Peer() {
            @Override
            public void onMessage(Connection connection, Message message) {
                connection.abort();
                super.onMessage(connection, message);
            }
        };
        Pair pair = pair(aborting);

        onLoop(
                pair.client(),
                () -> IntStream.range(0, 20)
                        .mapToObj(number -> pair.client().trySend(payload(number, 10)))
                        .toList());

        assertEnds(pair.server(), Code.ABORTED);
        assertThat(aborting.callbacks).containsExactly("open", "message", "closed");
    }

    @OnEachTransport
    void anAbortReturnsEveryBufferAndWakesBlockedThreads() throws Exception {
        configure("receive-window=8 KiB", "send-queue=100 KiB");
        Pair pair = pair(server);
        pair.server().pause();
        AtomicInteger outstanding = new AtomicInteger();
        AtomicInteger unsent = new AtomicInteger();
        SendListener listener = (buffer, failure) -> {
            unsent.addAndGet(failure != null && failure.isSafeToRetry() ? 1 : 0);
            buffer.close();
            outstanding.decrementAndGet();
        };
        for (int size : List.of(40 * KIB, 3 * KIB, 3 * KIB, 3 * KIB, 3 * KIB, MEDIUM, LARGE)) {
            outstanding.incrementAndGet();
            assertThat(pair.client().trySend(clientNode.buffer(size), listener)).isEqualTo(ACCEPTED);
        }
        CompletableFuture<Void> sending = inBackground(() -> pair.client().send(new byte[1]));
        CompletableFuture<Void> receiving = inBackground(pair.client()::receive);
        settle(pair.client());

        pair.server().abort();

        assertEnds(pair.client(), Code.PEER_ABORTED);
        assertThat(outstanding).hasValue(0);
        assertThat(unsent).hasValueGreaterThanOrEqualTo(2);
        assertThat(failureOf(sending).isSafeToRetry()).isTrue();
        assertFails(receiving, Code.PEER_ABORTED);
    }

    @OnEachTransport
    void aHandlerThatThrowsIsToldAndHarmsNothing() throws Exception {
        BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
        Peer throwing = new Peer() {
            @Override
            public void onOpen(Connection connection) {
                super.onOpen(connection);
                throw new IllegalStateException("open");
            }

            @Override
            public void onMessage(Connection connection, Message message) {
                super.onMessage(connection, message);
                throw new StackOverflowError("message");
            }

            @Override
            public Buffer onLargeMessage(Connection connection, long length) {
                throw new IllegalStateException("large");
            }

            @Override
            public void onWritable(Connection connection) {
                throw new IllegalStateException("writable");
            }

            @Override
            public void onError(Connection connection, Throwable error) {
                errors.add(error);
            }

            @Override
            public void onClosed(Connection connection, FarwireException cause) {
                throw new IllegalStateException("closed");
            }
        };
        Pair neighbour = pair();
        Pair pair = pair(throwing);

        pair.server().requestWritable();
        settle(pair.server());
        pair.client().send(payload(0, 10));
        pair.client().send(payload(1, LARGE));
        pair.client().close();

        assertEnds(pair.server(), Code.CLOSED);
        throwing.expect(0, 10);
        throwing.expect(1, LARGE);
        assertThat(errors)
                .map(Throwable::getMessage)
                .containsExactly("open", "writable", "message", "large", "message");
        assertThat(warnings.take()).singleElement().asString().contains("onClosed");
        assertLives(neighbour);
    }
}
