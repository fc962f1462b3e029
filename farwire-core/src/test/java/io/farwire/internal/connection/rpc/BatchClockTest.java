package io.farwire.internal.connection.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.concurrent.StallWatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchClockTest {
    private long readings;
    private final StallWatch stalls = new StallWatch();
    private final BatchClock clock = new BatchClock(() -> ++readings, stalls);

    @Test
    void aReadingLastsUntilTheNextIteration() {
        assertThat(clock.recent()).isEqualTo(1);
        assertThat(clock.recent()).isEqualTo(1);
        stalls.onIteration();
        assertThat(clock.recent()).isEqualTo(2);
        assertThat(clock.exact()).isEqualTo(3);
        assertThat(clock.recent()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noReadingIsSharedOnceTheWatchdogHasComeBy(boolean inACallback) {
        assertThat(clock.recent()).isEqualTo(1);
        stalls.check(inACallback);
        assertThat(clock.recent()).isEqualTo(2);
        assertThat(clock.recent()).isEqualTo(3);
    }
}
