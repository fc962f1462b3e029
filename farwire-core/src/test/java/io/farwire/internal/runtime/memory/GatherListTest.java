package io.farwire.internal.runtime.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class GatherListTest {
    private final GatherList parts = new GatherList();

    @Test
    void partsReadAndWriteLikeOneArray() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            parts.clear();
            for (int i = random.nextInt(8); i >= 0; i--) {
                parts.add(Memory.lent(MemorySegment.ofArray(new byte[20])), random.nextInt(10), random.nextInt(10));
            }
            byte[] model = new byte[(int) parts.totalBytes()];
            for (int step = 0; step < 20; step++) {
                int position = random.nextInt(model.length + 1);
                byte[] bytes = new byte[random.nextInt(model.length - position + 1)];
                parts.read(position, MemorySegment.ofArray(bytes), 0, bytes.length);
                assertThat(bytes).isEqualTo(Arrays.copyOfRange(model, position, position + bytes.length));

                random.nextBytes(bytes);
                parts.write(position, MemorySegment.ofArray(bytes), 0, bytes.length);
                System.arraycopy(bytes, 0, model, position, bytes.length);
            }
        }
    }

    @Test
    void clearingReleasesEachPartOnce() {
        Memory memory = Memory.lent(MemorySegment.ofArray(new byte[8]));
        parts.add(memory, 0, 8);
        parts.clear();
        parts.clear();
        assertThat(parts.totalBytes()).isZero();
        assertThatIllegalStateException().isThrownBy(memory::retain);
    }
}
