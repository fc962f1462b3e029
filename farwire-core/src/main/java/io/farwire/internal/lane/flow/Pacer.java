package io.farwire.internal.lane.flow;

import io.farwire.Transport;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;

/**
 * Keeps a lane's pieces from filling the link while other lanes are sending small items, which would wait behind all that is in flight. The
 * pieces then go in steps, the last piece of each asks for its credit at once, and only two steps are out at a time.
 */
public final class Pacer implements FrameSink {
    /** How long the pacing lasts after the other lanes have gone quiet. */
    private static final long PACED_BYTES = 8 << 20;

    private static final int STEP_IN_MEMORY = 16 * 1024;

    /** Larger, since the credit takes a round trip over the network. */
    private static final int STEP_ON_NETWORK = 64 * 1024;

    private final LaneWriter writer;
    private final SendWindow window;
    private int step;
    private long bytesLeft;
    private long bytesInStep;

    /** Where the last two steps ended, in bytes of the window. */
    private long olderEnd;

    private long newerEnd;

    public Pacer(LaneWriter writer, SendWindow window) {
        this.writer = writer;
        this.window = window;
    }

    /** Another lane has just sent something small. */
    public void start() {
        step = writer.transport() == Transport.SHM ? STEP_IN_MEMORY : STEP_ON_NETWORK;
        bytesLeft = PACED_BYTES;
    }

    public boolean isActive() {
        return bytesLeft > 0;
    }

    public int step() {
        return step;
    }

    /** So many bytes have gone in a step of the card's. */
    public void count(long bytes) {
        bytesLeft -= bytes;
    }

    @Override
    public int maxFrameBytes() {
        return isActive() ? Math.min(step, writer.maxFrameBytes()) : writer.maxFrameBytes();
    }

    @Override
    public long claim(int length) {
        return isActive() && window.consumed() < olderEnd ? NO_SPACE : writer.claim(length);
    }

    @Override
    public MemorySegment claimed() {
        return writer.claimed();
    }

    @Override
    public void commit(int tag, int length) {
        if (!isActive()) {
            writer.commit(tag, length);
            return;
        }
        count(length);
        bytesInStep += length;
        // The next frame would take it past the step.
        boolean endsStep = bytesInStep + maxFrameBytes() > step;
        writer.commit(endsStep ? writer.tag(Frames.PIECE, Frames.CREDIT_WANTED) : tag, length);
        if (endsStep) {
            bytesInStep = 0;
            olderEnd = newerEnd;
            newerEnd = window.sent();
        }
    }
}
