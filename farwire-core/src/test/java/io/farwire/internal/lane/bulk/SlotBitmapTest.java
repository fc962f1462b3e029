package io.farwire.internal.lane.bulk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlotBitmapTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 63, 64, 65, 256})
    void itAgreesWithASetOfFreeSlots(int count) {
        Random random = new Random(count);
        SlotBitmap slots = new SlotBitmap(count);
        TreeSet<Long> free = new TreeSet<>(LongStream.range(0, count).boxed().toList());

        for (int step = 0; step < 5000; step++) {
            long slot = random.nextInt(-1, count + 1);
            boolean filling = step / 1000 % 2 == 0;
            switch (random.nextInt(filling ? 3 : 30)) {
                case 0 ->
                    assertThat((long) slots.take())
                            .isEqualTo(free.isEmpty() ? SlotBitmap.NONE_FREE : free.removeFirst());
                case 1 -> assertThat(slots.take(slot)).isEqualTo(free.remove(slot));
                default -> assertThat(slots.free(slot)).isEqualTo(slot >= 0 && slot < count && free.add(slot));
            }
        }
    }

    @Test
    void aNumberFromThePeerIsNotCutDownToAValidOne() {
        SlotBitmap slots = new SlotBitmap(4);
        assertThat(slots.take()).isZero();

        assertThat(slots.free(1L << 32)).isFalse();
        assertThat(slots.take((1L << 32) + 1)).isFalse();
    }
}
