package io.farwire.internal.transport.rdma.datapath;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PacketQueueTest {
    @Test
    void packetsKeepTheirOrderAsItGrowsAndShrinks() {
        var random = new SplittableRandom(1);
        var queue = new PacketQueue();
        int added = 0;
        int removed = 0;
        for (int round = 0; round < 1000; round++) {
            for (int burst = random.nextInt(1 << random.nextInt(8)); burst > 0; burst--, added++) {
                queue.reserve();
                queue.add(2L * added, added, 3L * added);
            }
            for (int left = random.nextInt(4); queue.size() > left; removed++) {
                assertThat(queue.firstOffset()).isEqualTo(2L * removed);
                assertThat(queue.firstBytes()).isEqualTo(removed);
                assertThat(queue.remove()).isEqualTo(3L * removed);
            }
            if (queue.tryShrink()) {
                assertThat(queue.capacity()).isEqualTo(PacketQueue.LEAST_CAPACITY);
            } else {
                assertThat(queue.size()).isGreaterThanOrEqualTo(PacketQueue.LEAST_CAPACITY);
            }
            assertThat(queue.size()).isEqualTo(added - removed);
        }
    }
}
