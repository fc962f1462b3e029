package io.farwire.internal.runtime.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.transport.LinkFixture;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ShardedCounterTest {
    private static final int CEILING = 1 << 20;

    private final ShardedCounter counter = new ShardedCounter(CEILING);

    private static void onLoop(int number, Runnable work) throws InterruptedException {
        Thread thread = Threads.loop(number, work);
        thread.start();
        thread.join();
    }

    @Test
    void loopsShareAShardWithNoOtherThread() throws Exception {
        Set<Integer> shards = ConcurrentHashMap.newKeySet();
        shards.add(Shards.current());
        for (int number = 0; number < Shards.COUNT / 2; number++) {
            onLoop(number, () -> shards.add(Shards.current()));
        }
        assertThat(shards).hasSize(Shards.COUNT / 2 + 1);
    }

    @Test
    void aThreadThatGivesBackWhatItTakesLeavesTheSharedCountAlone() {
        counter.add(256);
        long shared = counter.upperBound();
        for (int round = 0; round < 1000; round++) {
            counter.subtract(256);
            assertThat(counter.upperBound()).isEqualTo(shared);
            assertThat(counter.tryAdd(256, CEILING)).isTrue();
            assertThat(counter.upperBound()).isEqualTo(shared);
        }
        assertThat(counter.sum()).isEqualTo(256);
    }

    @Test
    void anotherThreadsStockRefusesNothingAndIsGoneAboveTheCeiling() throws Exception {
        onLoop(0, () -> counter.add(100));
        assertThat(counter.upperBound()).isGreaterThan(100);
        assertThat(counter.isAtMost(100)).isTrue();
        assertThat(counter.tryAdd(100, 200)).isTrue();
        assertThat(counter.tryAdd(1, 200)).isFalse();

        onLoop(1, () -> counter.subtract(200));
        assertThat(counter.add(2 * CEILING)).isEqualTo(2 * CEILING);
    }

    @Test
    void itDecidesAsAPlainCountWould() {
        Random random = new Random(1);
        long count = 0;
        for (int step = 0; step < 100_000; step++) {
            long bytes = random.nextLong(1L << random.nextInt(20));
            long limit = random.nextLong(2 * CEILING);
            if (bytes <= count && random.nextInt(5) < 2) {
                counter.subtract(bytes);
                count -= bytes;
            } else {
                boolean fits = count + bytes <= limit;
                assertThat(counter.tryAdd(bytes, limit)).isEqualTo(fits);
                count += fits ? bytes : 0;
            }
            assertThat(counter.sum()).isEqualTo(count);
            assertThat(counter.upperBound()).isBetween(count, Math.max(count, CEILING));
        }
    }

    @Test
    void threadsThatSubtractWhatOthersAddedLoseNothing() throws Exception {
        AtomicLong handedOver = new AtomicLong();
        LinkFixture.Work churn = () -> {
            for (int round = 0; round < 100_000; round++) {
                long bytes = round % 100 == 0 ? CEILING : round % 5000;
                counter.add(bytes);
                counter.subtract(handedOver.getAndSet(bytes));
            }
        };
        LinkFixture.inParallel(churn, churn, churn, churn);

        counter.ceiling(0);
        assertThat(counter.upperBound()).isEqualTo(handedOver.get());
    }
}
