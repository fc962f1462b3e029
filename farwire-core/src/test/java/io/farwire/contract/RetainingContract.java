package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.farwire.Buffer;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.testkit.Await;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;

/** Who owns a received message, for how long, and what holding it costs. */
abstract class RetainingContract extends Contract {
    private final BlockingQueue<Message> kept = new LinkedBlockingQueue<>();

    @OnEachTransport
    void accessorsAreLittleEndianUnalignedAndBounded() throws Exception {
        Pair pair = pair();
        pair.client().send(new byte[] {1, 2, 3, 4, 5, 6, 7, 8, 9});

        Message message = receive(pair.server());

        assertThat(message.length()).isEqualTo(9);
        assertThat(message.getByte(8)).isEqualTo((byte) 9);
        assertThat(message.getInt(1)).isEqualTo(0x05040302);
        assertThat(message.getLong(1)).isEqualTo(0x0908070605040302L);
        byte[] copy = new byte[3];
        message.copyTo(7, MemorySegment.ofArray(copy), 1, 2);
        assertThat(copy).containsExactly(0, 8, 9);
        assertThat(message.segment().isReadOnly()).isTrue();
        assertThat(message.isRequest()).isFalse();
        assertThatIllegalStateException().isThrownBy(message::requestId);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> message.getLong(2));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> message.getByte(-1));
    }

    @OnEachTransport
    void aViewThrowsAfterItsCallbackAndAHandleAfterItsClose() throws Exception {
        Pair pair = pair(Peer.that((_, message) -> {
            kept.add(message);
            kept.add(message.retain());
        }));
        pair.client().send(payload(1, 10));
        Message view = next(kept);
        Message handle = next(kept);
        settle(pair.client());

        assertThatIllegalStateException().isThrownBy(view::length).withMessageContaining("retain()");
        assertThatIllegalStateException().isThrownBy(view::retain);
        Message second = handle.retain();
        handle.close();
        handle.close();
        assertThatIllegalStateException().isThrownBy(() -> handle.getByte(0));
        assertThatIllegalStateException().isThrownBy(() -> pair.server().trySend(handle));
        assertPayload(second.segment(), 1, 10);
        second.close();
    }

    @OnEachTransport
    void retainedMessagesStayIntactAndAreReleasedInAnyOrder() throws Exception {
        Pair pair = pair(Peer.keeping(kept));
        int[] sizes = Payloads.mixedSizes(2, scaled(500, 80));
        List<Message> held = new ArrayList<>();
        for (int number = 0; number < sizes.length; number++) {
            pair.client().send(payload(number, sizes[number]));
        }
        while (held.size() < sizes.length) {
            held.add(next(kept));
        }
        assertThat(metric(pair.server(), Metric.RETAINED_BYTES))
                .isGreaterThanOrEqualTo(IntStream.of(sizes).sum());

        List<Integer> order =
                new ArrayList<>(IntStream.range(0, sizes.length).boxed().toList());
        Collections.shuffle(order, new Random(2));
        for (int number : order) {
            try (Message message = held.get(number)) {
                assertPayload(message.segment(), number, sizes[number]);
                assertThat(sizes[number] < 4 * KIB || message.segment().address() % (4 * KIB) == 0)
                        .as("a message of %d bytes is aligned", sizes[number])
                        .isTrue();
            }
        }
        Await.until("nothing is held", () -> metric(pair.server(), Metric.RETAINED_BYTES) == 0);
    }

    @OnEachTransport
    void aRetainedMessageOutlivesItsConnection() throws Exception {
        Pair pair = pair(Peer.keeping(kept));
        List<Integer> sizes = List.of(100, MEDIUM, LARGE, MEDIUM);
        for (int size : sizes) {
            pair.client().send(payload(1, size));
        }
        pair.client().close();
        await(pair.server().closed());

        Pair successor = pair();
        for (int size : sizes) {
            successor.client().send(payload(2, size));
            expect(successor.server(), 2, size);
        }

        for (int size : sizes) {
            try (Message message = next(kept)) {
                assertPayload(message.segment(), 1, size);
            }
        }
    }

    @OnEachTransport
    void pastTheLimitDeliveryWaitsWhileControlStillFlows() throws Exception {
        serverNode = node("max-retained=2500");
        Pair pair = pair(Peer.echo(), Peer.keeping(kept));
        for (int number = 0; number < 4; number++) {
            pair.client().send(payload(number, 1000));
        }
        Await.until("three messages", () -> kept.size() == 3);

        pair.server().request(payload(0, 1), DEADLINE).close();

        assertThat(kept).hasSize(3);
        next(kept).close();
        Await.until("the fourth", () -> kept.size() == 3);
    }

    @OnEachTransport
    void oneMessageOverTheLimitHeldForEverBlocksNothing() throws Exception {
        serverNode = node("max-retained=1 KiB");
        Pair pair = pair();
        pair.client().send(payload(0, LARGE));
        Message held = receive(pair.server());

        for (int size : EACH_PATH) {
            pair.client().send(payload(1, size));
            expect(pair.server(), 1, size);
        }
        assertPayload(held.segment(), 0, LARGE);
    }

    @OnEachTransport
    void slicesOfAMessageOutliveItAndCanBeSentOn() throws Exception {
        BlockingQueue<Buffer> slices = new LinkedBlockingQueue<>();
        Pair pair = pair(Peer.that((_, message) -> slices.add(message.slice(0, message.length() - 1))));

        for (int size : EACH_PATH) {
            pair.client().send(payload(3, size));
            Buffer slice = next(slices);
            Buffer shorter = slice.slice(0, size - 2);
            assertThat(slice.segment().isReadOnly()).isTrue();
            pair.server().send(slice);
            expect(pair.client(), 3, size - 1);
            pair.server().send(shorter);
            expect(pair.client(), 3, size - 2);
        }
        Await.until("nothing is held", () -> metric(pair.server(), Metric.RETAINED_BYTES) == 0);
    }

    @OnEachTransport
    void aForwardedMessageStaysTheForwardersAndMayCrossNodes() throws Exception {
        Pair first = pair(Peer.echo());
        Pair second = pair();

        for (int size : EACH_PATH) {
            first.client().send(payload(4, size));
            try (Message echoed = receive(first.client())) {
                assertThat(second.client().trySend(echoed)).isEqualTo(ACCEPTED);
                assertThat(second.server().trySend(echoed)).isEqualTo(ACCEPTED);
                assertPayload(echoed.segment(), 4, size);
            }
            expect(second.server(), 4, size);
            expect(second.client(), 4, size);
        }
    }
}
