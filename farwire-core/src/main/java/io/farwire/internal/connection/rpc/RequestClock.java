package io.farwire.internal.connection.rpc;

import io.farwire.internal.lane.Precondition;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.StallWatch;
import io.farwire.internal.runtime.stats.LatencySampler;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.RequestIds;
import java.util.function.LongSupplier;

/**
 * Lets a request's deadline cross between two clocks that need not agree. An end that makes requests tells its time, ahead of the first and
 * with each heartbeat. The peer takes that for the time on arrival, so it sees each deadline a little late, and not early.
 */
public final class RequestClock implements Precondition {
    private final ControlFrameWriter control;
    private final LongSupplier clock;
    private final BatchClock batch;
    private final LatencySampler latency;

    private boolean makesRequests;
    private boolean hasLeft;
    private boolean knowsPeer;

    /** This end's time less the peer's. */
    private long offset;

    private long lastSample;

    public RequestClock(ControlFrameWriter control, LongSupplier clock, StallWatch stalls, LatencySampler latency) {
        this.control = control;
        this.clock = clock;
        this.batch = new BatchClock(clock, stalls);
        this.latency = latency;
    }

    BatchClock batch() {
        return batch;
    }

    LatencySampler latency() {
        return latency;
    }

    /** Any thread. */
    LongSupplier own() {
        return clock;
    }

    /** A request may leave only behind the first telling of the time. */
    @Override
    public Status check() {
        if (!hasLeft) {
            if (!makesRequests) {
                makesRequests = true;
                tellPeer();
            }
            control.pump();
            hasLeft = control.hasSentAll();
        }
        return hasLeft ? Status.MET : Status.WAITING;
    }

    public void tellPeer() {
        if (makesRequests) {
            control.begin(Frames.CLOCK).word(clock.getAsLong()).sendDirectly();
        }
    }

    /** A sample that waited, as behind a stall of this loop, is too high. One from before a clock jumped must not last. So two count. */
    public void onPeerTime(Fields frame) {
        long sample = clock.getAsLong() - frame.next();
        offset = knowsPeer && lastSample - sample < 0 ? lastSample : sample;
        lastSample = sample;
        knowsPeer = true;
    }

    long nanosLeft(long wireId, long now) {
        return knowsPeer ? RequestIds.nanosLeft(wireId, now - offset) : Deadlines.FOREVER_NANOS;
    }
}
