package io.farwire.internal.runtime.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ObjectPoolTest {
    private final AtomicInteger made = new AtomicInteger();
    private final ObjectPool<AtomicBoolean> spares = new ObjectPool<>(() -> {
        made.incrementAndGet();
        return new AtomicBoolean();
    });

    @Test
    void whatIsGivenBackIsReusedLapAfterLap() {
        AtomicBoolean only = spares.take();

        for (int i = 0; i < 20_000; i++) {
            spares.give(only);
            assertThat(spares.take()).isSameAs(only);
        }
        assertThat(spares.take()).isNotSameAs(only);
    }

    @Test
    void theStockIsBounded() {
        List<AtomicBoolean> many = Stream.generate(spares::take).limit(10_000).toList();
        many.forEach(spares::give);
        made.set(0);

        assertThat(Stream.generate(spares::take).limit(10_000).distinct().count())
                .isEqualTo(10_000);
        assertThat(made).hasValue(10_000 - 4096);
    }

    @Test
    void noObjectIsInTwoThreadsHandsAtOnce() throws InterruptedException {
        AtomicInteger shared = new AtomicInteger();
        AtomicInteger finished = new AtomicInteger();
        Runnable user = () -> {
            for (int i = 0; i < 100_000; i++) {
                AtomicBoolean inUse = spares.take();
                shared.addAndGet(inUse.getAndSet(true) ? 1 : 0);
                inUse.set(false);
                spares.give(inUse);
            }
            finished.incrementAndGet();
        };

        for (Thread thread :
                Stream.generate(() -> Thread.ofPlatform().start(user)).limit(4).toList()) {
            thread.join();
        }

        assertThat(shared).hasValue(0);
        assertThat(finished).hasValue(4);
    }
}
