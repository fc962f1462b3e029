package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Buffers that are taken from a connection, which over shared memory lie where its peer can copy them from. */
abstract class ConnectionBuffersContract extends Contract {
    private static Buffer filled(Connection connection, int number, int size) {
        Buffer buffer = connection.buffer(size);
        buffer.segment().copyFrom(payload(number, size));
        return buffer;
    }

    private boolean isShared() {
        return testTransport.transport == Transport.SHM;
    }

    @OnEachTransport
    void theyKeepTheirOrderAtEverySizeInBothDirections() throws Exception {
        Pair pair = pair();
        List<Integer> sizes = List.of(0, 100, 64 * KIB, 64 * KIB + 1, 65 * KIB, 9, LARGE, scaled(3 * MIB, MIB) + 3, 9);
        for (List<Connection> way :
                List.of(List.of(pair.client(), pair.server()), List.of(pair.server(), pair.client()))) {
            for (int size : sizes) {
                way.getFirst().send(filled(way.getFirst(), size, size));
            }
            for (int size : sizes) {
                expect(way.getLast(), size, size);
            }
        }
        assertThatIllegalArgumentException().isThrownBy(() -> pair.client().buffer(-1));
    }

    @OnEachTransport
    void aLargeOneIsCopiedOnceOverSharedMemory() throws Exception {
        Pair pair = pair();
        try (Buffer whole = filled(pair.client(), 1, LARGE + 5)) {
            whole.segment().asSlice(5).copyFrom(payload(2, LARGE));
            pair.client().send(whole.slice(5, LARGE));
        }
        expect(pair.server(), 2, LARGE);
        if (!testTransport.isRdma()) {
            assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isEqualTo(isShared() ? 0 : LARGE);
            assertThat(metric(pair.server(), Metric.BYTES_COPIED)).isEqualTo(LARGE);
        }
    }

    @OnEachTransport
    void aMessageStaysAsItWasWhenItsBufferIsUsedAgain() throws Exception {
        Pair pair = pair();
        CompletableFuture<Buffer> back = new CompletableFuture<>();
        assertThat(pair.client().trySend(filled(pair.client(), 1, LARGE), (buffer, _) -> back.complete(buffer)))
                .isEqualTo(ACCEPTED);
        Message first = receive(pair.server());
        await(back).segment().copyFrom(payload(2, LARGE));
        pair.client().send(await(back));
        expect(pair.server(), 2, LARGE);
        assertPayload(first.segment(), 1, LARGE);
    }

    @OnEachTransport
    void aBufferThatAnAbortGaveBackIsNeverDeliveredWithItsNewBytes() throws Exception {
        Peer server = new Peer();
        Pair pair = pair(server);
        CompletableFuture<Buffer> back = new CompletableFuture<>();
        pair.client().send(payload(0, 9));
        server.expect(0, 9);
        try (AutoCloseable _ = freeze(pair.server())) {
            assertThat(pair.client().trySend(filled(pair.client(), 1, LARGE), (buffer, _) -> back.complete(buffer)))
                    .isEqualTo(ACCEPTED);
            onLoop(pair.client(), () -> 1);
            Await.until("the offer", () -> !isShared() || metric(pair.client(), Metric.RENDEZVOUS_MESSAGES) == 1);
            pair.client().abort();
            try (Buffer buffer = await(back)) {
                buffer.segment().copyFrom(payload(2, LARGE));
            }
        }
        await(pair.server().closed());
        if (isShared()) {
            assertThat(server.count("message")).isOne();
        } else if (server.count("message") > 1) {
            server.expect(1, LARGE);
        }
    }

    @OnEachTransport
    void oneHoldsNothingOfAnotherConnectionsAndOutlivesItsOwn() throws Exception {
        Pair first = pair();
        Pair second = pair();
        first.client().send(filled(first.client(), 1, LARGE));
        expect(first.server(), 1, LARGE);
        Buffer survivor = filled(first.client(), 2, LARGE);
        first.client().close();
        try (Buffer fresh = second.client().buffer(LARGE)) {
            assertThat(fresh.segment().toArray(JAVA_BYTE)).isEqualTo(new byte[LARGE]);
        }
        second.client().send(survivor);
        expect(second.server(), 2, LARGE);
        first.client().buffer(LARGE).close();
    }

    @OnEachTransport
    void requestsAndRepliesTakeThemToo() throws Exception {
        Pair pair = pair(Peer.answering((connection, request) -> {
            assertPayload(request.segment(), 1, LARGE);
            connection.reply(request.requestId(), filled(connection, 2, LARGE));
        }));
        try (Message reply = await(pair.client().requestAsync(filled(pair.client(), 1, LARGE), DEADLINE))) {
            assertPayload(reply.segment(), 2, LARGE);
        }
        if (isShared()) {
            assertThat(metric(pair.client(), Metric.RENDEZVOUS_MESSAGES)).isOne();
            assertThat(metric(pair.server(), Metric.RENDEZVOUS_MESSAGES)).isOne();
        }
    }

    @OnEachTransport
    void aReceiverThatIsShortOfMemoryStillGetsThem() throws Exception {
        serverNode = node("max-memory=2 MiB");
        Pair pair = pair();
        List<Buffer> buffers = List.of(filled(pair.client(), 0, LARGE), filled(pair.client(), 1, LARGE));
        for (Buffer buffer : buffers) {
            pair.client().send(buffer);
        }
        expect(pair.server(), 0, LARGE);
        expect(pair.server(), 1, LARGE);
        if (isShared()) {
            assertThat(metric(pair.client(), Metric.BYTES_COPIED))
                    .as("the second, which lies beyond a quarter of the budget")
                    .isEqualTo(LARGE);
        }
    }
}
