package io.farwire.internal.runtime.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StallWatchTest {
    private final StallWatch stalls = new StallWatch();

    @Test
    void onlyOneLongCallbackIsAStallAndNotARowOfSlowOnes() {
        for (int check = 0; check < 10; check++) {
            stalls.check(true);
            assertThat(stalls.stalledPeriods()).isZero();
            assertThat(stalls.takeOverrun()).isEqualTo(check > 0);
        }
        stalls.check(true);
        stalls.check(true);
        assertThat(stalls.stalledPeriods()).isOne();

        stalls.onIteration();
        for (int check = 0; check < 3; check++) {
            assertThat(stalls.stalledPeriods()).isZero();
            stalls.check(true);
        }
        assertThat(stalls.stalledPeriods()).isOne();
    }
}
