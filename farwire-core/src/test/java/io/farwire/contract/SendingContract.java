package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.SendListener;
import io.farwire.SendResult;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sizes, order, and the forms in which a message can be given. */
abstract class SendingContract extends Contract {
    @OnEachTransport
    void sizesAroundEveryBoundaryArriveWholeAndInOrder() throws Exception {
        // A frame's headers move each boundary a little below its round number.
        IntStream near = IntStream.of(128, 4 * KIB).flatMap(edge -> IntStream.rangeClosed(edge - 33, edge + 1));
        IntStream far = IntStream.of(16 * KIB, 32 * KIB, 64 * KIB, 128 * KIB, 256 * KIB)
                .flatMap(edge -> testTransport.isEmulated()
                        ? IntStream.rangeClosed(edge - 1, edge + 1)
                        : IntStream.rangeClosed(edge - 33, edge + 1));
        IntStream ends = IntStream.of(0, 1, 7, 8, 9, MIB, 0, MIB + 1, scaled(4 * MIB, 1), 0);
        int[] sizes = Stream.of(near, far, ends).flatMapToInt(some -> some).toArray();
        Pair pair = pair();

        CompletableFuture<Void> sending = inBackground(() -> {
            for (int number = 0; number < sizes.length; number++) {
                pair.client().send(payload(number, sizes[number]));
            }
        });

        for (int number = 0; number < sizes.length; number++) {
            expect(pair.server(), number, sizes[number]);
        }
        await(sending);
    }

    @OnEachTransport
    void orderHoldsAcrossThePathsInBothDirectionsAtOnce() throws Exception {
        int[] sizes = Payloads.mixedSizes(1, scaled(5000, 200));
        BulkTraffic client = new BulkTraffic(sizes);
        BulkTraffic server = new BulkTraffic(sizes);

        Pair pair = pair(client, server);

        await(client.received);
        await(server.received);
        for (Metric path : testTransport.isRdma()
                ? List.of(Metric.SLOT_MESSAGES, Metric.PIECED_MESSAGES)
                : List.of(Metric.PIECED_MESSAGES)) {
            assertThat(metric(pair.client(), path)).as("%s", path).isPositive();
        }
    }

    @OnEachTransport
    void aMessageOverThePeersLimitIsRefusedAndTheConnectionLives() throws Exception {
        serverNode = node("max-message=20000");
        Pair pair = pair();
        Connection client = pair.client();
        Buffer buffer = closing(filled(clientNode, 1, 20_001));

        assertThat(client.trySend(payload(0, 20_001))).isEqualTo(SendResult.TOO_LARGE);
        assertThat(client.trySend(new MemorySegment[] {payload(0, 20_000), payload(0, 1)}))
                .isEqualTo(SendResult.TOO_LARGE);
        FarwireException refusal = assertFails(() -> client.send(buffer), Code.TOO_LARGE);

        assertThat(refusal).hasMessageContainingAll("20000", "max-message");
        assertThat(refusal.isSafeToRetry()).isTrue();
        client.send(buffer.length(20_000));
        expect(pair.server(), 1, 20_000);
    }

    @OnEachTransport
    void arraysByteBuffersAndRangesAreCopiedBeforeTheCallReturns() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();

        for (int size : EACH_PATH) {
            byte[] array = payload(1, size).toArray(JAVA_BYTE);
            ByteBuffer bytes = ByteBuffer.allocate(size + 3).position(3);
            bytes.put(3, array);
            client.send(array);
            client.send(bytes);
            assertThat(bytes.hasRemaining()).isFalse();
            assertThat(client.trySend(MemorySegment.ofArray(bytes.array()), 3, size))
                    .isEqualTo(ACCEPTED);
            Arrays.fill(array, (byte) 0);
            Arrays.fill(bytes.array(), (byte) 0);

            for (int form = 0; form < 3; form++) {
                expect(pair.server(), 1, size);
            }
        }
    }

    @OnEachTransport
    void memoryThatCannotBeReadFailsTheCallAndSendsNothing() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        MemorySegment freed;
        try (Arena arena = Arena.ofShared()) {
            freed = arena.allocate(100);
        }

        assertThatIndexOutOfBoundsException().isThrownBy(() -> client.trySend(payload(0, 10), 5, 6));
        assertThatIllegalStateException().isThrownBy(() -> client.trySend(freed));
        assertThatIllegalStateException().isThrownBy(() -> client.trySend(new MemorySegment[] {freed}));
        onLoop(client, () -> assertThatIllegalStateException().isThrownBy(() -> client.trySend(freed)));

        assertLives(pair);
    }

    @OnEachTransport
    void aGatherListArrivesAsOneMessage() throws Exception {
        Pair pair = pair();

        for (int size : EACH_PATH) {
            assertThat(pair.client().trySend(parts(size))).isEqualTo(ACCEPTED);
            expect(pair.server(), 1, size);
        }
        assertThat(pair.client().trySend(new MemorySegment[0])).isEqualTo(ACCEPTED);
        expect(pair.server(), 0, 0);
    }

    @OnEachTransport
    void lentMemoryMayBeFreedOnceItIsDone() throws Exception {
        Pair pair = pair();

        for (int size : List.of(100, MEDIUM, MEDIUM, LARGE)) {
            try (Arena arena = Arena.ofShared()) {
                MemorySegment[] lent = Stream.of(parts(size))
                        .map(part -> arena.allocate(part.byteSize()).copyFrom(part))
                        .toArray(MemorySegment[]::new);
                CompletionFuture done = new CompletionFuture();
                assertThat(pair.client().tryLend(lent, done)).isEqualTo(ACCEPTED);
                await(done.future);
            }
            expect(pair.server(), 1, size);
        }
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> pair.client().tryLend(new MemorySegment[] {text("on the heap")}, new CompletionFuture()));
    }

    @OnEachTransport
    void anAcceptedSendTakesTheBufferAndTheNextBufferIsZeroed() throws Exception {
        Pair pair = pair();

        for (int size : EACH_PATH) {
            Buffer buffer = filled(clientNode, 1, size);
            pair.client().send(buffer);

            assertThatIllegalStateException().isThrownBy(buffer::segment);
            assertThatIllegalStateException().isThrownBy(() -> pair.client().trySend(buffer));
            buffer.close();
            expect(pair.server(), 1, size);
            try (Buffer fresh = clientNode.buffer(size)) {
                assertThat(fresh.segment().mismatch(MemorySegment.ofArray(new byte[size])))
                        .isNegative();
            }
        }
    }

    @OnEachTransport
    void aBufferThatComesBackCanBeRefilledAtOnce() throws Exception {
        Pair pair = pair();
        BlockingQueue<Buffer> returned = new LinkedBlockingQueue<>();
        SendListener listener = (buffer, failure) -> {
            assertThat(failure).isNull();
            buffer.segment().fill((byte) 0);
            returned.add(buffer);
        };

        for (int size : EACH_PATH) {
            try (Buffer buffer = clientNode.buffer(size)) {
                for (int number = 0; number < 2; number++) {
                    buffer.segment().copyFrom(payload(number, size));
                    assertThat(pair.client().trySend(buffer, listener)).isEqualTo(ACCEPTED);
                    assertThat(next(returned)).isSameAs(buffer);
                    expect(pair.server(), number, size);
                }
            }
        }
    }

    @OnEachTransport
    void anotherNodesBufferIsRefused() throws Exception {
        Connection client = pair().client();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.trySend(closing(serverNode.buffer(10))))
                .withMessageContaining("another node");
    }

    /** Payload 1 in more parts than a work request takes, one of them empty. */
    private static MemorySegment[] parts(int size) {
        int[] cuts = {0, 1, 1, 10, 33, 34, size / 2, size};
        return IntStream.range(1, cuts.length)
                .mapToObj(i -> payload(1, size).asSlice(cuts[i - 1], cuts[i] - cuts[i - 1]))
                .toArray(MemorySegment[]::new);
    }
}
