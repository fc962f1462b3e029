package io.farwire.internal.handshake.auth;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyExchangeQueueTest {
    @Test
    void aFloodTakesFourWorkersAndATurnThatWasRemovedNeverRuns() {
        List<Runnable> jobs = new ArrayList<>();
        List<Integer> ran = new ArrayList<>();
        KeyExchangeQueue queue = new KeyExchangeQueue(jobs::add);
        List<Runnable> turns = IntStream.range(0, 100)
                .<Runnable>mapToObj(number -> () -> ran.add(number))
                .toList();

        turns.forEach(queue::add);
        turns.subList(1, 99).forEach(queue::remove);
        assertThat(jobs).hasSize(4);
        jobs.forEach(Runnable::run);
        assertThat(ran).containsExactly(0, 99);

        queue.add(turns.getFirst());
        assertThat(jobs).hasSize(5);
    }
}
