package io.farwire.internal.lane.flow;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Simulation;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class SendWindowTest {
    private static final int LEAST = 32 << 10;
    private static final int QUEUED = 64 << 10;

    @Test
    void aSmallerWindowWaitsForTheBytesThatHaveSpaceReserved() {
        var window =
                new SendWindow(new ConnectionScheduler(new Simulation(1).newLoop()), new Counters(), LEAST, _ -> {});
        window.onResize(word(1 << 20));
        window.reserve(Wire.footprint(QUEUED));
        window.onResize(word(LEAST));
        assertThat(window.tryShrink()).isFalse();
        assertThat(window.allows(QUEUED)).isTrue();

        window.charge(QUEUED);
        window.onCredit(word(window.sent()));
        assertThat(window.tryShrink()).isTrue();
        assertThat(window.space()).isEqualTo(LEAST);
    }

    private static Fields word(long value) {
        return new Fields().of(MemorySegment.ofArray(new long[] {value}), 0, Long.BYTES);
    }
}
