package io.farwire.internal.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A reader, and a writer whose frames come at a given rate, on a clock of the test's. */
class PollModeratorTest {
    private static final int POLL_NANOS = 50;
    private static final long RUN_NANOS = 200_000_000;

    private long now;
    private final PollModerator moderator = new PollModerator(() -> now);

    /** Returns the share of the frames that a pause held up. */
    private double run(long nanosPerFrame, boolean isAnswered) {
        long taken = 0;
        long delayed = 0;
        for (boolean wasPaused = false; now < RUN_NANOS; now += POLL_NANOS) {
            if (moderator.isPaused()) {
                wasPaused = true;
                continue;
            }
            int count = (int) (now / nanosPerFrame - taken);
            taken += count;
            delayed += wasPaused ? count : 0;
            wasPaused = false;
            moderator.onPoll(count, true);
            if (isAnswered && count > 0) {
                moderator.onFlush();
            }
        }
        return (double) delayed / (double) taken;
    }

    @Test
    void aFastStreamIsTakenInBatches() {
        assertThat(run(100, false)).isGreaterThan(0.99);
    }

    @Test
    void framesThatAreAnsweredAreNeverHeldUp() {
        assertThat(run(100, true)).isZero();
    }

    @Test
    void norIsASlowStream() {
        assertThat(run(1100, false)).isZero();
    }

    @Test
    void aStreamThatGainsNothingIsSoonLeftAlone() {
        assertThat(run(500, false)).isPositive().isLessThan(0.001);
    }
}
