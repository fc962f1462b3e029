package io.farwire.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Threads that each write and read back blocks of their own, and remember what was acknowledged. No operation may fail. */
final class StoreLoad implements AutoCloseable {
    private static final int THREADS = 4;

    private final ReplicatedStore store;
    private final Map<Integer, byte[]> acknowledged = new ConcurrentHashMap<>();
    private final AtomicInteger writes = new AtomicInteger();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final List<Future<?>> running = new ArrayList<>();
    private volatile boolean stopping;

    StoreLoad(ReplicatedStore store) {
        this.store = store;
        IntStream.range(0, THREADS).forEach(thread -> running.add(threads.submit(() -> run(thread))));
    }

    private void run(int thread) {
        Random random = new Random(thread);
        while (!stopping) {
            int block = THREADS * random.nextInt(ReplicatedStore.BLOCKS / THREADS) + thread;
            byte[] data = new byte[ReplicatedStore.BLOCK_BYTES];
            random.nextBytes(data);
            store.write(block, data).join();
            acknowledged.put(block, data);
            assertThat(store.read(block).join()).as("block %d", block).isEqualTo(data);
            writes.incrementAndGet();
            if (Lab.inGuest()) {
                // An emulated core that is kept busy takes a minute to start a JVM.
                LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            }
        }
    }

    void awaitProgress() throws Exception {
        int goal = writes.get() + 40;
        Await.until(
                "more writes", () -> writes.get() >= goal || running.stream().anyMatch(Future::isDone));
        if (writes.get() < goal) {
            stop();
        }
    }

    void stop() throws Exception {
        stopping = true;
        for (Future<?> thread : running) {
            thread.get();
        }
    }

    void assertNothingIsLost() {
        assertThat(acknowledged)
                .isNotEmpty()
                .allSatisfy(
                        (block, data) -> assertThat(store.read(block).join()).isEqualTo(data));
    }

    @Override
    public void close() {
        stopping = true;
        threads.close();
    }
}
