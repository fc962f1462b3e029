package io.farwire.internal.delivery;

import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** The replay buffer of a socket, whose kernel keeps nothing that can be had back. */
final class CopiedFrames {
    private static final long MOST_BYTES = 2 << 20;

    private final FrameQueue copies;
    private long keptFrom = Long.MAX_VALUE;
    private long sentBytes;

    CopiedFrames(MemoryPool pool) {
        copies = new FrameQueue(pool);
    }

    /** Until this is called it only counts, so that a connection which has never had a card pays for no copy. */
    void startKeeping() {
        keptFrom = Math.min(keptFrom, sentBytes);
    }

    /** Whether it has every frame past this many bytes. */
    boolean keepsAllAfter(long bytes) {
        return keptFrom <= bytes;
    }

    void add(int tag, MemorySegment memory, long offset, int length) {
        if (keepsAllAfter(sentBytes)) {
            copies.add(tag, memory, offset, length);
        }
        sentBytes += Wire.footprint(length);
    }

    long sentBytes() {
        return sentBytes;
    }

    boolean wantsAcknowledgement() {
        return copies.bytes() >= MOST_BYTES / 8;
    }

    boolean isFull() {
        return copies.bytes() >= MOST_BYTES;
    }

    /** The peer has taken the frames that had been sent when {@link #sentBytes()} was this. */
    void acknowledge(long bytes) {
        while (sentBytes - copies.bytes() < bytes) {
            copies.remove();
        }
    }

    void drainTo(SendHistory.Visitor visitor) {
        copies.drainTo(visitor);
    }

    void clear() {
        copies.clear();
    }
}
