package io.farwire.internal.lane.flow;

import io.farwire.Transport;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** Writes one lane's frames to the link, as far as its credit allows. */
public final class LaneWriter implements FrameSink {

    private final int lane;
    private final Link link;
    private final SendWindow window;
    private final ConnectionScheduler scheduler;
    private final long halfWindow;
    private FrameCursor cursor = FrameCursor.NONE;
    private int frameLimit;

    public LaneWriter(int lane, Link link, SendWindow window, ConnectionScheduler scheduler) {
        this.lane = lane;
        this.link = link;
        this.window = window;
        this.scheduler = scheduler;

        // The receiver holds back up to a quarter of the window, so a frame this large can always go in the end.
        this.halfWindow = window.space() / 2;
    }

    /** Reads what the link allows. Until the first call, nothing fits. */
    public void onPathChange() {
        cursor = link.cursor();
        frameLimit = (int) Math.min(link.maxFrameBytes(), halfWindow);
    }

    public Transport transport() {
        return link.transport();
    }

    public int tag(int type, int kind) {
        return Frames.tag(type, lane, kind);
    }

    public boolean fitsOneFrame(int kind, long length) {
        return length <= frameLimit - Frames.idBytes(kind);
    }

    /** The fast path: writes a payload that fits one frame. Returns false if there is no credit, or no space on the link. */
    public boolean tryWriteWhole(int kind, long id, MemorySegment source, long offset, int length) {
        int bytes = Frames.idBytes(kind) + length;
        if (!window.allows(bytes)) {
            return false;
        }
        if (cursor.fits(bytes)) {
            // The header goes first, so that the compiler checks the link's memory only once.
            cursor.begin(tag(Frames.WHOLE, kind), bytes);
            fillWhole(cursor.memory, cursor.body(), kind, id, source, offset, length);
            cursor.advance(bytes);
        } else if (!claimAndWrite(kind, id, source, offset, length)) {
            return false;
        }
        window.charge(bytes);
        scheduler.flushSoon();
        return true;
    }

    public FrameCursor cursor() {
        return cursor;
    }

    private boolean claimAndWrite(int kind, long id, MemorySegment source, long offset, int length) {
        int bytes = Frames.idBytes(kind) + length;
        long at = link.claim(bytes);
        if (at == NO_SPACE) {
            return false;
        }
        fillWhole(link.claimed(), at, kind, id, source, offset, length);
        link.commit(tag(Frames.WHOLE, kind), bytes);
        return true;
    }

    /** Writes the body of a {@code WHOLE} frame. */
    public static void fillWhole(
            MemorySegment frame, long at, int kind, long id, MemorySegment source, long offset, int length) {
        int idBytes = Frames.idBytes(kind);
        if (idBytes > 0) {
            frame.set(Wire.LONG, at, id);
        }
        Segments.copy(source, offset, frame, at + idBytes, length);
    }

    /** Sets one word of the body that was claimed at {@code at}. */
    public void putWord(long at, int index, long value) {
        link.claimed().set(Wire.LONG, at + (long) index * Long.BYTES, value);
    }

    @Override
    public int maxFrameBytes() {
        return frameLimit;
    }

    @Override
    public long claim(int length) {
        return window.await(length) ? link.claim(length) : NO_SPACE;
    }

    @Override
    public MemorySegment claimed() {
        return link.claimed();
    }

    @Override
    public void commit(int tag, int length) {
        link.commit(tag, length);
        window.charge(length);
    }
}
