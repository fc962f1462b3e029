package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.line.Line;
import io.farwire.internal.stats.Recorder;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Wire;

/** The bytes that a lane may still send before the peer's application takes some. */
final class Window {
    private final Line line;
    private final long size;
    private long room;
    private long consumed;
    private boolean stalled;
    private long stallBegan;
    private long stallCounted;

    Window(Line line) {
        this.line = line;
        this.size = line.peer.window();
        this.room = size;
    }

    long room() {
        return room;
    }

    boolean allows(int length) {
        return Wire.footprint(length) <= room;
    }

    /** As {@link #allows}, for a frame that has to wait if it does not. */
    boolean await(int length) {
        if (allows(length)) {
            return true;
        }
        stall();
        return false;
    }

    /** The lane waits for the peer's application: for credit, for its slots, or for it to fetch what is on offer. */
    void stall() {
        if (!stalled) {
            stalled = true;
            stallBegan = line.loop.nanoTime();
            stallCounted = stallBegan;
        }
    }

    void charge(int length) {
        room -= Wire.footprint(length);
    }

    void onCredit(Fields frame) {
        long before = consumed;
        consumed = frame.next(before, before + size - room, "a credit");
        room += consumed - before;
        endStall();
    }

    void endStall() {
        if (stalled) {
            Recorder.stalled(countStall(line.loop.nanoTime()), line.link.transport(), line.peerAddress);
            stalled = false;
        }
    }

    /** Brings the counter up to date, and returns how long the present stall has lasted. */
    long countStall(long now) {
        if (!stalled) {
            return 0;
        }
        line.counters.add(Metric.CREDIT_STALL_NANOS, now - stallCounted);
        stallCounted = now;
        return now - stallBegan;
    }

    boolean isAllConsumed() {
        return room == size;
    }

    long consumed() {
        return consumed;
    }
}
