package io.farwire.internal.lane.flow;

import io.farwire.Metric;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Wire;
import java.util.function.LongConsumer;

/** The credit of a lane: the bytes that it may still send before the peer's application takes some. */
public final class SendWindow {
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final LongConsumer onStall;
    private final long least;
    private long size;
    private long wantedSize;
    private long space;
    private long consumed;
    private long reservedUpTo;
    private boolean stalled;
    private long stallBegan;
    private long stallCounted;

    /** What had been sent at the last heartbeat, and at the one before. */
    private long sentByLastBeat;

    private long sentByEarlierBeat;
    private boolean isPeerBehind;

    /** @param onStall told how many nanoseconds each stall lasted */
    public SendWindow(ConnectionScheduler scheduler, Counters counters, long size, LongConsumer onStall) {
        this.scheduler = scheduler;
        this.counters = counters;
        this.least = size;
        this.wantedSize = size;
        this.size = size;
        this.onStall = onStall;
        this.space = size;
    }

    public long space() {
        return space;
    }

    /** Keeps space for the next bytes, however the peer resizes the window. */
    public void reserve(long bytes) {
        reservedUpTo = sent() + bytes;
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
            stallBegan = scheduler.nanoTime();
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
        isPeerBehind = consumed < sentByEarlierBeat;
        endStall();
    }

    /** The peer has changed the window. A smaller one has to wait for {@link #tryShrink()}. */
    public void onResize(Fields frame) {
        wantedSize = frame.next(least, Integer.MAX_VALUE, "a window");
        if (wantedSize > size) {
            resize();
        }
    }

    /** Returns true if it has taken up a smaller window. It waits until little is out, so that the space which a close needs stays. */
    public boolean tryShrink() {
        boolean shrinks = wantedSize < size && Math.max(sent(), reservedUpTo) - consumed <= wantedSize / 2;
        if (shrinks) {
            resize();
        }
        return shrinks;
    }

    private void resize() {
        space += wantedSize - size;
        size = wantedSize;
    }

    public void endStall() {
        if (stalled) {
            onStall.accept(countStall(scheduler.nanoTime()));
            stalled = false;
        }
    }

    /** Brings the counter up to date, and returns how long the present stall has lasted. */
    public long countStall(long now) {
        if (!stalled) {
            return 0;
        }
        counters.add(Metric.CREDIT_STALL_NANOS, now - stallCounted);
        stallCounted = now;
        return now - stallBegan;
    }

    /** Another thread may see it a little late. */
    public boolean isStalled() {
        return stalled;
    }

    public void onBeat() {
        sentByEarlierBeat = sentByLastBeat;
        sentByLastBeat = sent();
    }

    /** Whether the peer, by its last credit, had yet to take what was sent a whole heartbeat before. Another thread may see it a little late. */
    public boolean isPeerBehind() {
        return isPeerBehind;
    }

    public boolean isAllConsumed() {
        return space == size;
    }

    public long consumed() {
        return consumed;
    }

    /** What {@link #consumed()} will be once the peer has taken everything sent so far. */
    public long sent() {
        return consumed + size - space;
    }
}
