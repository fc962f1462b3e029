package io.farwire.internal.delivery;

import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** Sequenced frames that wait for a path, each small enough for any link. */
final class Backlog {
    private static final int FRAGMENT_BYTES = Link.MIN_FRAME_BYTES - Long.BYTES;
    private static final int WRITE_PREFIX = 3 * Long.BYTES;

    private final FrameQueue frames;

    Backlog(MemoryPool pool) {
        frames = new FrameQueue(pool);
    }

    void add(int tag, MemorySegment memory, long offset, int length) {
        if (length <= Link.MIN_FRAME_BYTES) {
            frames.add(tag, memory, offset, length);
            return;
        }
        for (int done = 0; done < length; done += FRAGMENT_BYTES) {
            int bytes = Math.min(FRAGMENT_BYTES, length - done);
            long at = frames.claim(Long.BYTES + bytes);
            frames.claimed().set(Wire.LONG, at, Wire.header(tag, length));
            Segments.copy(memory, offset + done, frames.claimed(), at + Long.BYTES, bytes);
            frames.commit(Frames.FRAGMENT, Long.BYTES + bytes);
        }
    }

    /** Adds part of a WRITE that no card will perform, as frames that ask for no answer. */
    void addWrite(RangeTransfer write, long from, long to) {
        for (long position = from; position < to; ) {
            int bytes = (int) Math.min(Link.MIN_FRAME_BYTES - WRITE_PREFIX, to - position);
            long at = frames.claim(WRITE_PREFIX + bytes);
            MemorySegment frame = frames.claimed();
            frame.set(Wire.LONG, at, IdAllocator.NONE);
            frame.set(Wire.LONG, at + Long.BYTES, write.range);
            frame.set(Wire.LONG, at + 2 * Long.BYTES, write.offset + position);
            write.parts.read(position, frame, at + WRITE_PREFIX, bytes);
            frames.commit(Frames.WRITE, WRITE_PREFIX + bytes);
            position += bytes;
        }
    }

    boolean isEmpty() {
        return frames.isEmpty();
    }

    /** Returns true once it is empty. Otherwise the path will report space. */
    boolean sendOn(Path path) {
        while (!frames.isEmpty()) {
            long header = frames.header();
            long at = path.claim(Wire.length(header), false);
            if (at == FrameSink.NO_SPACE) {
                return false;
            }
            Segments.copy(frames.memory(), frames.offset(), path.link.claimed(), at, Wire.length(header));
            path.commit(Wire.tag(header), Wire.length(header));
            frames.remove();
        }
        return true;
    }

    /** Moves all of another's frames behind these. */
    void append(Backlog later) {
        later.frames.drainTo(frames::add);
    }

    void clear() {
        frames.clear();
    }
}
