package io.farwire.internal.transport.shm;

import java.util.function.LongSupplier;

/**
 * Keeps a reader a little behind a fast stream that it does not answer. A reader that has caught up takes each cache line from
 * the writer as it is being filled, which slows a writer that shows every frame at once tenfold.
 */
final class PollModerator {
    private static final int FRAMES_PER_CHECK = 64;

    /** Frames that come this quickly may be coming as fast as the writer can make them. */
    private static final long FAST_NANOS_PER_FRAME = 1_000;

    /** Credit is returned now and then, and is no answer. */
    private static final int MOST_FLUSHES_PER_CHECK = 2;

    private static final long PAUSE_NANOS = 10_000;

    /** If a pause gathers fewer, then the reader was not what held the writer back. */
    private static final int FRAMES_PER_PAUSE = 40;

    /** A stream that pauses do not speed up is tried again less and less often, down to this. */
    private static final int MOST_FRAMES_BETWEEN_TRIALS = 1 << 16;

    private final LongSupplier clock;
    private int frames;
    private int flushes;
    private int framesBetweenTrials = FRAMES_PER_CHECK;
    private long checkedAt;
    private boolean isModerating;
    private boolean isPaused;
    private boolean hasPaused;
    private long pausedAt;

    PollModerator(LongSupplier clock) {
        this.clock = clock;
    }

    /** Whether this poll should leave the ring alone. */
    boolean isPaused() {
        if (isPaused && clock.getAsLong() - pausedAt >= PAUSE_NANOS) {
            isPaused = false;
        }
        return isPaused;
    }

    void onFlush() {
        flushes++;
    }

    /** @param ranDry whether the poll took all that there was */
    void onPoll(int count, boolean ranDry) {
        if (hasPaused && ranDry && count < FRAMES_PER_PAUSE) {
            isModerating = false;
            frames = -framesBetweenTrials;
            framesBetweenTrials = Math.min(2 * framesBetweenTrials, MOST_FRAMES_BETWEEN_TRIALS);
        } else if (hasPaused) {
            framesBetweenTrials = FRAMES_PER_CHECK;
        }
        frames += count;
        if (frames >= FRAMES_PER_CHECK) {
            check();
        }
        hasPaused = isModerating && ranDry;
        if (hasPaused) {
            isPaused = true;
            pausedAt = clock.getAsLong();
        }
    }

    private void check() {
        long now = clock.getAsLong();
        isModerating = flushes <= MOST_FLUSHES_PER_CHECK && now - checkedAt < frames * FAST_NANOS_PER_FRAME;
        checkedAt = now;
        frames = 0;
        flushes = 0;
    }
}
