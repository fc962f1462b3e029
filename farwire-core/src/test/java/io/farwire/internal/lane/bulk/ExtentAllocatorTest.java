package io.farwire.internal.lane.bulk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExtentAllocatorTest {
    private record Taken(int start, int length) {}

    /** The model is one bit for each byte. It fixes every answer, so it rules out overlaps, leaks and split holes. */
    @Test
    void itIsFirstFitOverHolesThatAlwaysCoalesce() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            int bytes = random.nextInt(1, 3000);
            int most = random.nextInt(1, 40);
            ExtentAllocator allocator = new ExtentAllocator(bytes, most);
            BitSet used = new BitSet();
            List<Taken> taken = new ArrayList<>();

            for (int step = 0; step < 300 || !taken.isEmpty(); step++) {
                if (step < 300 && taken.size() < most && (taken.isEmpty() || random.nextInt(5) < 3)) {
                    int length = 1 + random.nextInt(1 << random.nextInt(10));
                    int alignment = 1 << random.nextInt(8);
                    int start = allocator.allocate(length, alignment);
                    assertThat(start).as("seed %d", seed).isEqualTo(firstFit(used, bytes, length, alignment));
                    if (start != ExtentAllocator.NO_HOLE) {
                        used.set(start, start + length);
                        taken.add(new Taken(start, length));
                    }
                } else {
                    Taken gone = taken.remove(random.nextInt(taken.size()));
                    allocator.free(gone.start, gone.length);
                    used.clear(gone.start, gone.start + gone.length);
                }
                assertThat(allocator.holes()).as("seed %d", seed).isEqualTo(holes(used, bytes));
            }
            assertThat(allocator.allocate(bytes, 1)).isZero();
        }
    }

    @Test
    void theLargestArenaIsUsableToItsLastByte() {
        int bytes = 1 << 30;
        ExtentAllocator allocator = new ExtentAllocator(bytes, 2);

        assertThat(allocator.allocate(bytes - 1, 4096)).isZero();
        assertThat(allocator.allocate(1, 4096)).isEqualTo(ExtentAllocator.NO_HOLE);
        assertThat(allocator.allocate(1, 1)).isEqualTo(bytes - 1);
    }

    private static int firstFit(BitSet used, int bytes, int length, int alignment) {
        for (int start = 0; start + length <= bytes; start += alignment) {
            int obstacle = used.nextSetBit(start);
            if (obstacle < 0 || obstacle >= start + length) {
                return start;
            }
        }
        return ExtentAllocator.NO_HOLE;
    }

    private static int holes(BitSet used, int bytes) {
        int holes = 0;
        for (int start = used.nextClearBit(0); start < bytes; holes++) {
            int end = used.nextSetBit(start);
            start = end < 0 ? bytes : used.nextClearBit(end);
        }
        return holes;
    }
}
