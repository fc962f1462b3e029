package io.farwire.internal.lane;

import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What waits to leave a lane, in order. A small item waits as its frame, and a placeholder keeps the place of each {@link SendOperation}. */
final class LaneQueue {
    /** The least that an operation counts against the lane's bound, as it takes a block and an object. */
    static final long MIN_WEIGHT = 256;

    private static final int PLACEHOLDER = Wire.FIRST_LINK_TYPE;

    private final FrameQueue frames;
    private final ArrayDeque<SendOperation> operations = new ArrayDeque<>(1);
    private final AtomicLong publishedBytes = new AtomicLong();
    private long operationWeight;

    LaneQueue(MemoryPool pool) {
        frames = new FrameQueue(pool);
    }

    static long weight(SendOperation item) {
        return Math.max(item.length(), MIN_WEIGHT);
    }

    boolean isEmpty() {
        return frames.isEmpty();
    }

    /** What it counts against the lane's bound, as of the last {@link #publish()}. Any thread. */
    long bytes() {
        return publishedBytes.get();
    }

    void publish() {
        publishedBytes.lazySet(frames.bytes() + operationWeight);
    }

    void addWhole(int tag, int kind, long id, MemorySegment source, long offset, int length) {
        int bytes = Frames.idBytes(kind) + length;
        long at = frames.claim(bytes);
        LaneWriter.fillWhole(frames.claimed(), at, kind, id, source, offset, length);
        frames.commit(tag, bytes);
    }

    void addMessage(StreamConnection.Bytes source, int length) {
        long at = frames.claim(length);
        source.copyTo(frames.claimed(), at, length);
        frames.commit(Frames.WHOLE_MESSAGE, length);
    }

    void addMarker(int tag, long id, byte[] text) {
        long at = frames.claim(Long.BYTES + text.length);
        frames.claimed().set(Wire.LONG, at, id);
        MemorySegment.copy(text, 0, frames.claimed(), ValueLayout.JAVA_BYTE, at + Long.BYTES, text.length);
        frames.commit(tag, Long.BYTES + text.length);
    }

    /** It cannot leave before {@link #addPlaceholder()}. */
    void add(SendOperation item) {
        operationWeight += weight(item);
        item.queued = true;
        operations.add(item);
    }

    void addPlaceholder() {
        frames.claim(0);
        frames.commit(PLACEHOLDER, 0);
    }

    /** Null if a frame is first. The queue is not empty. */
    @Nullable
    SendOperation firstOperation() {
        return Wire.tag(frames.header()) == PLACEHOLDER ? operations.element() : null;
    }

    void removeOperation() {
        SendOperation item = operations.remove();
        item.queued = false;
        frames.remove();
        operationWeight -= weight(item);
        publish();
    }

    /** Moves the frame that is first to the link, and returns the length of its body, or -1 if it has to wait. */
    int moveFrame(LaneWriter writer) {
        int length = Wire.length(frames.header());
        if (!frames.copyTo(writer)) {
            return -1;
        }
        frames.remove();
        return length;
    }

    void clear() {
        frames.clear();
        operations.clear();
    }
}
