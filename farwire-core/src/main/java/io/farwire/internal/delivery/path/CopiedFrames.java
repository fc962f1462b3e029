package io.farwire.internal.delivery.path;

import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** The replay buffer of a socket, whose kernel keeps nothing that can be had back. */
public final class CopiedFrames {
    private static final long MOST_BYTES = 2 << 20;

    private final FrameQueue copies;
    private long keptFrom = Long.MAX_VALUE;
    private long sentBytes;

    public CopiedFrames(MemoryPool pool) {
        copies = new FrameQueue(pool);
    }

    /** Until this is called it only counts, so that a connection which has never had a card pays for no copy. */
    public void startKeeping() {
        keptFrom = Math.min(keptFrom, sentBytes);
    }

    /** Whether it has every frame past this many bytes. */
    public boolean keepsAllAfter(long bytes) {
        return keptFrom <= bytes;
    }

    public void add(int tag, MemorySegment memory, long offset, int length) {
        if (keepsAllAfter(sentBytes)) {
            copies.add(tag, memory, offset, length);
        }
        sentBytes += Wire.footprint(length);
    }

    public long sentBytes() {
        return sentBytes;
    }

    public boolean wantsAcknowledgement() {
        return copies.bytes() >= MOST_BYTES / 8;
    }

    public boolean isFull() {
        return copies.bytes() >= MOST_BYTES;
    }

    /** The peer has taken the frames that had been sent when {@link #sentBytes()} was this. */
    public void acknowledge(long bytes) {
        while (sentBytes - copies.bytes() < bytes) {
            copies.remove();
        }
    }

    public void drainTo(SendHistory.Visitor visitor) {
        copies.drainTo(visitor);
    }

    public void clear() {
        copies.clear();
    }
}
