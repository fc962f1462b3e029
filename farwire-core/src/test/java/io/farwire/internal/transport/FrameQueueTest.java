package io.farwire.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FrameQueueTest {
    @AutoClose
    private final MemoryPool pool = new MemoryPool(0, Runnable::run);

    private final FrameQueue queue = new FrameQueue(pool);

    private record Frame(int tag, MemorySegment body) {}

    @Test
    void framesOfAnySizeComeOutAsTheyWentInWhateverWasClaimedAndDropped() {
        Random random = new Random(1);
        Queue<Frame> model = new ArrayDeque<>();
        long bytes = 0;

        for (int step = 0; step < 5000 || !model.isEmpty(); step++) {
            int length = random.nextInt(1 << random.nextInt(18));
            if (random.nextInt(10) == 0) {
                queue.claim(length);
            } else if (step < 5000 && (model.isEmpty() || random.nextBoolean())) {
                byte[] body = new byte[length];
                random.nextBytes(body);
                Frame frame = new Frame(1 + step, MemorySegment.ofArray(body));
                queue.add(frame.tag, frame.body, 0, length);
                model.add(frame);
                bytes += Wire.footprint(length);
            } else if (!model.isEmpty()) {
                Frame frame = model.remove();
                long header = queue.header();
                assertThat(Wire.tag(header)).isEqualTo(frame.tag);
                assertThat(queue.memory()
                                .asSlice(queue.offset(), Wire.length(header))
                                .mismatch(frame.body))
                        .isNegative();
                queue.remove();
                bytes -= Wire.footprint(Wire.length(header));
            }
            assertThat(queue.bytes()).isEqualTo(bytes);
            assertThat(queue.isEmpty()).isEqualTo(model.isEmpty());
        }
    }

    @Test
    void aFrameMayBeShorterThanItsClaim() {
        long at = queue.claim(1000);
        queue.claimed().set(Wire.LONG, at, 42);
        queue.commit(7, Long.BYTES);

        assertThat(queue.header()).isEqualTo(Wire.header(7, Long.BYTES));
        assertThat(queue.memory().get(Wire.LONG, queue.offset())).isEqualTo(42);
        assertThat(queue.bytes()).isEqualTo(Wire.footprint(Long.BYTES));
    }

    @Test
    void emptiedOrClearedItHoldsNoMemory() {
        MemorySegment large = MemorySegment.ofArray(new byte[100_000]);

        for (Runnable empty : List.<Runnable>of(queue::remove, queue::clear)) {
            queue.add(1, large, 0, 100_000);
            assertThat(pool.allocatedBytes()).isPositive();
            empty.run();
            assertThat(pool.allocatedBytes()).isZero();
        }
    }
}
