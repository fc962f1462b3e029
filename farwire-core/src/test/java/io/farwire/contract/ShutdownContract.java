package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.contract.Outcomes.assertEnds;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.testkit.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Closing a node, at once or for a rolling restart. */
abstract class ShutdownContract extends Contract {
    private final Peer client = new Peer();
    private final Peer server = new Peer();

    @OnEachTransport
    void aShutdownStopsAcceptingWarnsPeersAndFinishesTheRepliesItOwes() throws Exception {
        serverNode = node();
        Listener listener = listen(_ -> server);
        Connection connection = connect(listener, client);
        CompletableFuture<Message> owed = connection.requestAsync(text("before"), DEADLINE);
        long id = next(server.requests);

        CompletableFuture<Void> shutdown =
                inBackground(() -> assertThat(serverNode.shutdown(DEADLINE)).isTrue());

        await(client.goingAway);
        await(listener.closed());
        assertThat(assertFails(connection.requestAsync(text("after"), DEADLINE), Code.GOING_AWAY)
                        .isSafeToRetry())
                .isTrue();
        settle(connection);
        assertThat(shutdown).isNotDone();
        server.connection().reply(id, payload(1, LARGE));
        assertPayload(closing(await(owed)).segment(), 1, LARGE);
        await(shutdown);
        assertEnds(connection, Code.CLOSED);
    }

    @OnEachTransport
    void requestsThatRaceAShutdownAreAnsweredOrSafeToRetry() throws Exception {
        serverNode = node();
        AtomicInteger served = new AtomicInteger();
        AtomicInteger answered = new AtomicInteger();
        Pair pair = pair(Peer.answering((connection, request) -> {
            served.incrementAndGet();
            connection.reply(request.requestId(), request.segment());
        }));
        List<CompletableFuture<Void>> callers = IntStream.range(0, 4)
                .mapToObj(_ -> inBackground(() -> {
                    while (true) {
                        pair.client().request(text("again"), DEADLINE).close();
                        answered.incrementAndGet();
                    }
                }))
                .toList();
        Await.until("some traffic", () -> answered.get() > 20);

        assertThat(serverNode.shutdown(DEADLINE)).isTrue();

        for (CompletableFuture<Void> caller : callers) {
            assertThat(assertFails(caller, Code.GOING_AWAY).isSafeToRetry()).isTrue();
        }
        assertThat(answered).hasValue(served.get());
    }

    @OnEachTransport
    void whatIsStillOwedAtTheDeadlineIsAborted() throws Exception {
        serverNode = node();
        CompletableFuture<Message> owed = pair(client, server).client().requestAsync(text("never"), DEADLINE);
        next(server.requests);

        assertThat(serverNode.shutdown(BRIEFLY)).isFalse();

        assertThat(assertFails(owed, Code.PEER_ABORTED).isSafeToRetry()).isFalse();
        assertThat(server.count("closed")).isOne();
    }

    @OnEachTransport
    void closingANodeDeliversWhatItAcceptedThenFreesItsMemory() throws Exception {
        clientNode = node();
        Pair pair = pair(client, server);
        Buffer buffer = clientNode.buffer(100);
        Region region = clientNode.allocateRegion(100);
        Grant grant = pair.client().grant(region, 0, 100, READ);
        pair.client().send(payload(1, LARGE));

        clientNode.close();

        assertThat(client.callbacks).endsWith("closed");
        assertEnds(pair.server(), Code.CLOSED);
        server.expect(1, LARGE);
        assertThat(clientNode.stats().get(Metric.ALLOCATED_BYTES)).isZero();
        assertThat(clientNode.stats().get(Metric.REGISTERED_BYTES)).isZero();
        assertThatIllegalStateException().isThrownBy(() -> buffer.segment().get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(() -> region.segment().get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(() -> clientNode.buffer(100));
        assertThatIllegalStateException().isThrownBy(() -> clientNode.listen(testTransport.anyPort()));
        buffer.close();
        grant.close();
        region.close();
    }

    @OnEachTransport
    void aNodeCanBeClosedFromItsOwnCallback() throws Exception {
        serverNode = node();
        Pair pair = pair(Peer.that((_, _) -> serverNode.close()));

        pair.client().send(new byte[1]);

        assertEnds(pair.client(), Code.CLOSED);
        Await.until("its memory is free", () -> serverNode.stats().get(Metric.ALLOCATED_BYTES) == 0);
    }
}
