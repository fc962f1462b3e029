package io.farwire.internal.runtime.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.farwire.LatencyHistogram;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LatencySamplerTest {
    private long now;
    private int clockReadings;

    private final LatencySampler sampler = new LatencySampler(() -> {
        clockReadings++;
        return now;
    });

    private void request(long nanos) {
        long start = now;
        int weight = sampler.start(start);
        now += nanos;
        sampler.stop(start, weight);
    }

    @Test
    void everyRequestIsTimedWhileTheyAreFew() {
        for (int i = 0; i < 10_000; i++) {
            request(i % 100 == 0 ? 30_000_000 : 1_000_000);
        }

        LatencyHistogram histogram = sampler.counts().snapshot();
        assertThat(histogram.count()).isEqualTo(10_000);
        assertThat(histogram.totalNanos()).isEqualTo(now);
        assertThat(histogram.buckets()).containsEntry(500_000L, 0L).containsEntry(1_000_000L, 9_900L);
        assertThat(histogram.percentileNanos(99)).isEqualTo(1_000_000);
        assertThat(histogram.percentileNanos(99.9)).isEqualTo(50_000_000);
    }

    /** A fixed stride of a power of two would see every slow request, or none. */
    @Test
    void aBusyConnectionSeldomReadsTheClockAndAPatternDoesNotSkewTheResult() {
        int requests = 4_000_000;
        for (int i = 0; i < requests; i++) {
            request(i % 16 == 0 ? 4_000 : 700);
        }

        LatencyHistogram histogram = sampler.counts().snapshot();
        assertThat(clockReadings).isLessThan(requests / 50);
        assertThat(histogram.count()).isBetween(requests - 128L, (long) requests);
        assertThat(histogram.count() - histogram.buckets().get(1_000L)).isCloseTo(requests / 16, withinPercentage(10));
    }

    @Test
    void aRequestBeyondTheLastBoundIsStillCounted() {
        assertThat(sampler.counts().snapshot().percentileNanos(50)).isZero();

        request(Duration.ofHours(1).toNanos());

        assertThat(sampler.counts().snapshot().percentileNanos(50)).isEqualTo(Long.MAX_VALUE);
    }
}
