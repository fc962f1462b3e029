package io.farwire.internal.delivery;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Counts the sequenced frames that arrive, over whichever path, and passes them up. It needs no numbers and no reordering, since
 * the peer starts on a path only once it knows what has been taken from the one before.
 */
final class SequencedReceiver {
    private final MemoryPool pool;
    private final Delivery.Owner owner;
    /** The layer above, which is called directly: a call through the owner keeps the compiler from inlining a message's whole path. */
    @SuppressWarnings("NullAway.Init") // By deliverTo, before the first frame.
    private Link.Receiver frames;

    private long position;

    /** The frame that is arriving in fragments. */
    private @Nullable Memory whole;

    private long wholeHeader;
    private int filled;

    SequencedReceiver(MemoryPool pool, Delivery.Owner owner) {
        this.pool = pool;
        this.owner = owner;
    }

    void deliverTo(Link.Receiver above) {
        frames = above;
    }

    /** The bytes of all sequenced frames so far. */
    long position() {
        return position;
    }

    void onFrame(int tag, MemorySegment memory, long offset, int length) {
        position += Wire.footprint(length);
        if (tag != Frames.FRAGMENT) {
            frames.onFrame(tag, memory, offset, length);
            return;
        }
        try {
            onFragment(memory, offset, length);
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    /** As {@link Link.Receiver#onFrames}. The layer above takes only whole items, all of which are sequenced. */
    long onFrames(MemorySegment memory, long start, long end) {
        long rest = frames.onFrames(memory, start, end);
        position += rest - start;
        return rest;
    }

    private void onFragment(MemorySegment memory, long offset, int length) {
        Protocol.check(length > Long.BYTES, "an empty fragment");
        long header = memory.get(Wire.LONG, offset);
        int bytes = length - Long.BYTES;
        Memory block = whole;
        if (block == null) {
            Protocol.check(
                    Wire.isLegal(header) && Frames.type(Wire.tag(header)) < Frames.FRAGMENT,
                    "a fragment of a frame that cannot have any");
            block = pool.take(Math.max(1, Wire.length(header)));
            whole = block;
            wholeHeader = header;
            filled = 0;
        }
        Protocol.check(
                header == wholeHeader && bytes <= Wire.length(header) - filled,
                "a fragment that does not fit its frame");
        Segments.copy(memory, offset + Long.BYTES, block.base(), block.offset() + filled, bytes);
        filled += bytes;
        if (filled == Wire.length(header)) {
            frames.onFrame(Wire.tag(header), block.base(), block.offset(), filled);
            free();
        }
    }

    void free() {
        if (whole != null) {
            whole.release();
            whole = null;
        }
    }
}
