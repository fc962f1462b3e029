package io.farwire.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class IdAllocatorTest {
    private final IdAllocator ids = new IdAllocator();

    @Test
    void anIdIsLiveUntilReleasedIsNeverRepeatedAndHasALowIndex() {
        Random random = new Random(1);
        List<Long> live = new ArrayList<>();
        Set<Long> ever = new HashSet<>(Set.of(IdAllocator.NONE));
        int most = 0;

        for (int step = 0; step < 5000; step++) {
            if (live.isEmpty() || random.nextInt(100) < 52) {
                long id = ids.take();
                live.add(id);
                most = Math.max(most, live.size());
                assertThat(ever.add(id)).isTrue();
                // The peer sizes its table of requests by this.
                assertThat(IdAllocator.index(id)).isBetween(0, most - 1);
                assertThat(ids.at(IdAllocator.index(id))).isEqualTo(id);
            } else {
                ids.release(live.remove(random.nextInt(live.size())));
            }
            assertThat(ids.size()).isEqualTo(live.size());
        }

        assertThat(ever.stream().filter(ids::isLive)).containsExactlyInAnyOrderElementsOf(live);
    }

    @Test
    void anInventedIdMatchesNothing() {
        long id = ids.take();

        assertThat(LongStream.of(IdAllocator.NONE, -1, 1, id + 1, id + 1000, id ^ 1L << 40, id | 1L << 31))
                .noneMatch(ids::isLive);
    }

    @Test
    void ageCountsFromTheFirstLookAndStartsAgainOnReuse() {
        long first = ids.take();
        assertThat(ids.oldestNanos(100)).isZero();
        long second = ids.take();
        assertThat(ids.oldestNanos(130)).isEqualTo(30);

        ids.release(first);
        ids.take();
        assertThat(ids.oldestNanos(150)).isEqualTo(20);
        ids.release(second);
        assertThat(ids.oldestNanos(155)).isEqualTo(5);
    }
}
