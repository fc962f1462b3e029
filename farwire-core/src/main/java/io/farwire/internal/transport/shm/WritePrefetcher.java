package io.farwire.internal.transport.shm;

import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/**
 * Takes the cache lines of a ring's next frames from the reader's core, many at once, by storing to each. Stores retire in
 * order, so a stream would otherwise wait for each line in turn, and a lone frame's header for the lines of its body.
 */
final class WritePrefetcher {
    /** A writer that flushes frame after frame with few answers is streaming, and waits for each line at its next fence. */
    private static final int FLUSHES_OF_A_STREAM = 128;

    private static final int FLUSHES_PER_ANSWER = 16;

    /** The reader's own prefetcher takes about this much back, whenever it catches up. */
    private static final int NEAR_BYTES = 2048;

    private static final int FLUSHES_PER_RETAKE = 8;
    private static final int FAR_BYTES = 8192;

    private final MemorySegment ring;
    private final int mask;
    private int unanswered;
    private int flushes;
    private long takenTo;

    WritePrefetcher(MemorySegment ring, int mask) {
        this.ring = ring;
        this.mask = mask;
    }

    /** Takes the lines after the one at {@code tail}. The ring must be free up to {@code end}. */
    void take(long tail, long end) {
        for (long line = tail + Ring.CACHE_LINE; line < end; line += Ring.CACHE_LINE) {
            ring.set(Wire.LONG, Ring.FRAMES + (line & mask), 0);
        }
    }

    /** So few bytes have been flushed to a reader that is awake. The ring is free up to {@code limit}. */
    void onSmallFlush(long tail, long bytes, long limit) {
        unanswered = Math.min(unanswered + 1, 2 * FLUSHES_OF_A_STREAM);
        if (unanswered < FLUSHES_OF_A_STREAM) {
            take(tail, Math.min(tail + bytes + 2 * Ring.CACHE_LINE, limit));
        } else if (takenTo - tail < NEAR_BYTES) {
            takenTo = Math.min(tail + FAR_BYTES, limit);
            take(tail, takenTo);
        } else if (++flushes % FLUSHES_PER_RETAKE == 0) {
            take(tail, Math.min(tail + NEAR_BYTES, limit));
        }
    }

    /** Something has come the other way. */
    void onAnswer() {
        unanswered = Math.max(0, unanswered - FLUSHES_PER_ANSWER);
    }
}
