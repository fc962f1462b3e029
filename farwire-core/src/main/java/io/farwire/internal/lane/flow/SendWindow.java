package io.farwire.internal.lane.flow;

import io.farwire.Metric;
import io.farwire.internal.runtime.stats.Recorder;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Wire;

/** The bytes that a lane may still send before the peer's application takes some. */
public final class SendWindow {
    private final Line line;
    private final long size;
    private long space;
    private long consumed;
    private boolean stalled;
    private long stallBegan;
    private long stallCounted;

    public SendWindow(Line line) {
        this.line = line;
        this.size = line.peer.window();
        this.space = size;
    }

    public long space() {
        return space;
    }

    public boolean allows(int length) {
        return Wire.footprint(length) <= space;
    }

    /** As {@link #allows}, for a frame that has to wait if it does not. */
    public boolean await(int length) {
        if (allows(length)) {
            return true;
        }
        stall();
        return false;
    }

    /** The lane waits for the peer's application: for credit, for its slots, or for it to fetch what is on offer. */
    public void stall() {
        if (!stalled) {
            stalled = true;
            stallBegan = line.loop.nanoTime();
            stallCounted = stallBegan;
        }
    }

    public void charge(int length) {
        space -= Wire.footprint(length);
    }

    public void onCredit(Fields frame) {
        long before = consumed;
        consumed = frame.next(before, before + size - space, "a credit");
        space += consumed - before;
        endStall();
    }

    public void endStall() {
        if (stalled) {
            Recorder.stalled(countStall(line.loop.nanoTime()), line.link.transport(), line.peerAddress);
            stalled = false;
        }
    }

    /** Brings the counter up to date, and returns how long the present stall has lasted. */
    public long countStall(long now) {
        if (!stalled) {
            return 0;
        }
        line.counters.add(Metric.CREDIT_STALL_NANOS, now - stallCounted);
        stallCounted = now;
        return now - stallBegan;
    }

    public boolean isAllConsumed() {
        return space == size;
    }

    public long consumed() {
        return consumed;
    }
}
