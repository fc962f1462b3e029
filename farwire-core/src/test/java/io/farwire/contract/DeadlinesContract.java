package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A server learns how long a request has left and that it was cancelled, and is not given one that nobody waits for. */
abstract class DeadlinesContract extends Contract {
    @OnEachTransport
    void theServerSeesTheTimeLeftOfARequestOfAnySize() throws Exception {
        Pair pair = pair();

        for (int size : EACH_PATH) {
            var _ = pair.client().requestAsync(payload(0, size), Duration.ofHours(1));
            assertThat(receive(pair.server()).timeLeft()).isCloseTo(Duration.ofHours(1), DEADLINE);
        }
        var _ = pair.client().requestAsync(payload(0, 1), ChronoUnit.FOREVER.getDuration());
        assertThat(receive(pair.server()).timeLeft()).isGreaterThan(Duration.ofDays(365));
    }

    @OnEachTransport
    void aRetainedRequestShowsThatItWasCancelledOrItsConnectionEnded() throws Exception {
        Pair pair = pair();
        CompletableFuture<Message> first = pair.client().requestAsync(text("first"), DEADLINE);
        var _ = pair.client().requestAsync(text("second"), DEADLINE);
        Message cancelled = receive(pair.server());
        Message orphaned = receive(pair.server());
        assertThat(cancelled.isCancelled()).isFalse();

        first.cancel(false);
        Await.until("the cancellation", cancelled::isCancelled);
        assertThat(orphaned.isCancelled()).isFalse();

        pair.client().abort();
        Await.until("the end", orphaned::isCancelled);
    }

    @OnEachTransport
    void whatExpiresOrIsCancelledBehindAPauseIsNotDelivered() throws Exception {
        Peer server = new Peer();
        Pair pair = pair(server);
        pair.server().pause();
        for (int size : EACH_PATH) {
            assertFails(pair.client().requestAsync(payload(0, size), BRIEFLY), Code.TIMED_OUT);
            pair.client().requestAsync(payload(0, size), DEADLINE).cancel(false);
        }
        settle(pair.client());

        pair.server().resume();
        pair.client().send(payload(1, 10));

        server.expect(1, 10);
        assertThat(server.requests).isEmpty();
        assertThat(server.cancels).isEmpty();
    }

    /** The cancellations lie behind the requests in the link, so only the deadline can tell. */
    @OnEachTransport
    void whatExpiresWhileTheServersLoopIsBusyIsNotDelivered() throws Exception {
        Peer server = new Peer();
        Pair pair = pair(server);
        long began = System.nanoTime();
        var _ = pair.client().requestAsync(text("in time"), DEADLINE);
        next(server.requests);
        AutoCloseable frozen = freeze(pair.server());
        long start = System.nanoTime();
        assertFails(pair.client().requestAsync(text("late"), BRIEFLY), Code.TIMED_OUT);
        // The server dates a deadline later by as long as the time took to reach it.
        Await.until("that to have passed too", () -> System.nanoTime() - start > start - began + 2 * BRIEFLY.toNanos());

        frozen.close();
        pair.client().send(payload(1, 10));

        server.expect(1, 10);
        assertThat(server.requests).isEmpty();
    }

    @OnEachTransport
    void whatExpiresBehindASlowRequestOfTheSameBurstIsNotDelivered() throws Exception {
        long began = System.nanoTime();
        CompletableFuture<Long> expired = new CompletableFuture<>();
        Queue<Long> lengths = new ConcurrentLinkedQueue<>();
        Peer server = Peer.answering((connection, request) -> {
            lengths.add(request.length());
            if (request.length() == 2) {
                Await.until("the other to expire", () -> expired.isDone() && System.nanoTime() - expired.join() > 0);
            }
            connection.reply(request.requestId(), request.segment());
        });
        Connection client = pair(server).client();
        client.request(payload(0, 1), DEADLINE).close();
        long clockDelay = System.nanoTime() - began;

        assertFails(
                onLoop(client, () -> {
                    var _ = client.requestAsync(payload(0, 2), DEADLINE).thenAccept(Message::close);
                    return client.requestAsync(payload(0, 3), BRIEFLY);
                }),
                Code.TIMED_OUT);
        expired.complete(System.nanoTime() + clockDelay + BRIEFLY.toNanos());
        client.request(payload(0, 4), DEADLINE).close();

        assertThat(lengths).containsExactly(1L, 2L, 4L);
    }

    /** Requests in a burst share a reading of the clock. */
    @OnEachTransport
    void aRequestLateInABurstHasItsWholeTimeout() throws Exception {
        Duration timeout = Duration.ofHours(1);
        int beforePause = 400;
        int count = beforePause + 20;
        Queue<Duration> granted = new ConcurrentLinkedQueue<>();
        Peer server = Peer.answering((connection, request) -> {
            granted.add(request.timeLeft().plusNanos(System.nanoTime() - request.getLong(0)));
            connection.reply(request.requestId(), request.segment());
        });
        Connection client = pair(server).client();

        onLoop(client, () -> {
            for (int number = 0; number < count; number++) {
                if (number == beforePause) {
                    Thread.sleep(BRIEFLY);
                }
                MemorySegment now = MemorySegment.ofArray(new long[] {System.nanoTime()});
                var _ = client.requestAsync(now, timeout).thenAccept(Message::close);
            }
            return null;
        });

        Await.until("all the requests", () -> granted.size() == count);
        assertThat(granted).allSatisfy(each -> assertThat(each).isBetween(timeout, timeout.plus(DEADLINE)));
    }

    @OnEachTransport
    void receivePassesOverWhatWasCancelledInItsQueue() throws Exception {
        Pair pair = pair();
        CompletableFuture<Message> cancelled = pair.client().requestAsync(text("cancelled"), DEADLINE);
        settle(pair.client());
        cancelled.cancel(false);
        settle(pair.client());

        assertLives(pair);
    }

    @OnEachTransport
    void aRequestThatIsMadeTooLateIsNotDelivered() throws Exception {
        Peer server = new Peer();
        Connection client = pair(server).client();
        for (int number = 0; number < 20; number++) {
            assertFails(client.requestAsync(text("late"), Duration.ofSeconds(-5)), Code.TIMED_OUT);
        }
        client.send(payload(1, 10));

        server.expect(1, 10);
        assertThat(server.requests).isEmpty();
    }
}
