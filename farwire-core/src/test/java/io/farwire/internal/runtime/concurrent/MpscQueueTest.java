package io.farwire.internal.runtime.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.SendResult;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.testkit.Await;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MpscQueueTest {
    private static final class Numbered extends MpscQueue.Item {
        final int producer;
        final int number;

        Numbered(int producer, int number) {
            this.producer = producer;
            this.number = number;
        }
    }

    private final MpscQueue<Numbered> queue = new MpscQueue<>();

    @Test
    void offersAreRefusedAtTheLimitAndAfterAClose() {
        assertThat(queue.offer(new Numbered(0, 0), 15, 10)).isEqualTo(SendResult.ACCEPTED);
        assertThat(queue.offer(new Numbered(0, 1), 1, 10)).isEqualTo(SendResult.FULL);
        queue.close();
        assertThat(queue.offer(new Numbered(0, 2), 1, 100)).isEqualTo(SendResult.CLOSED);
        assertThat(queue.weight()).isEqualTo(15);
        assertThat(queue.take().number).isZero();
        assertThat(queue.take()).isNull();
    }

    @Test
    void anItemCanBeOfferedAgainAsSoonAsItIsPolled() {
        Numbered[] items = {new Numbered(0, 0), new Numbered(0, 1)};
        queue.offer(items[0], 1, 10);
        for (int i = 0; i < 10; i++) {
            queue.offer(items[1 - i % 2], 1, 10);
            assertThat(queue.poll()).isSameAs(items[i % 2]);
        }
    }

    @Test
    void aQueueThatNeverEmptiesDoesNotKeepWhatWasPolled() {
        Numbered kept = new Numbered(0, 0);
        queue.offer(kept, 1, 10);
        WeakReference<Numbered> second = offerAndForget();
        offerAndForget();
        queue.poll();
        queue.poll();

        Await.until("the polled item to be collected", () -> {
            System.gc();
            return second.refersTo(null);
        });
        assertThat(queue.offer(kept, 1, 10)).isEqualTo(SendResult.ACCEPTED);
    }

    private WeakReference<Numbered> offerAndForget() {
        Numbered item = new Numbered(0, 0);
        queue.offer(item, 1, 10);
        return new WeakReference<>(item);
    }

    @Test
    void everyAcceptedItemArrivesOnceAndInOrderThoughACloseRacesWithIt() throws Exception {
        for (int round = 1; round <= 30; round++) {
            race(new MpscQueue<>(), round * 500);
        }
    }

    private static void race(MpscQueue<Numbered> shared, int closeAfter) throws InterruptedException {
        int[] accepted = new int[3];
        int[] received = new int[3];
        AtomicInteger producers = new AtomicInteger();
        LinkFixture.Work produce = () -> {
            int self = producers.getAndIncrement();
            for (SendResult result = SendResult.FULL; result != SendResult.CLOSED; ) {
                result = shared.offer(new Numbered(self, accepted[self]), 1, 4096);
                accepted[self] += result == SendResult.ACCEPTED ? 1 : 0;
            }
        };
        LinkFixture.Work consume = () -> {
            try {
                for (int count = 0; !shared.isClosed() || !shared.isEmpty(); ) {
                    Numbered item = shared.take();
                    if (item != null) {
                        assertThat(item.number).isEqualTo(received[item.producer]++);
                        if (++count == closeAfter) {
                            shared.close();
                        }
                    }
                }
            } finally {
                shared.close();
            }
        };
        LinkFixture.inParallel(consume, produce, produce, produce);
        assertThat(received).isEqualTo(accepted);
    }
}
