package io.farwire.internal.lane;

import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.spi.StreamConnection;
import java.util.function.LongSupplier;

/**
 * Sends a byte stream as messages that are in the shared ring, or posted to the card, when the call returns, so that what was accepted
 * survives this process. A writer that cannot wait for the link may queue the rest. Loop's thread only.
 */
public final class WriteThrough {
    /** What {@link #write} answers once the lane accepts nothing more. */
    public static final int CLOSED = -1;

    /** Window left for the frames that end a stream, so that a close never waits for the peer's application. */
    private static final int RESERVED_WINDOW_BYTES = 128;

    private final Link link;
    private final Writability writability;
    private final SendLane lane;
    private final SendWindow window;
    private final LongSupplier frameLimit;
    /** The length of the write that found no space, or zero. */
    private long refused;

    private boolean awaitsLinkOnly;

    public WriteThrough(SendLane lane, SendWindow window, Link link, Writability writability, LongSupplier frameLimit) {
        this.lane = lane;
        this.window = window;
        this.link = link;
        this.writability = writability;
        this.frameLimit = frameLimit;
    }

    /**
     * Sends one message of at most {@code available} bytes, which must be positive.
     *
     * @return its length; or zero, after which {@code onWritable} follows; or {@link #CLOSED}
     */
    public int write(StreamConnection.Bytes source, long available) {
        if (!isOpen()) {
            return CLOSED;
        }
        int length = fit(available);
        long offset = claim(length);
        if (offset == Link.NO_SPACE) {
            refused = available;
            window.stall();
            var _ = writability.full(Writability.QUEUE);
            return 0;
        }
        source.copyTo(link.claimed(), offset, length);
        link.commit(Frames.WHOLE_MESSAGE, length);
        window.charge(length);
        lane.wroteToLink(Frames.MESSAGE, length);
        link.flush();
        return length;
    }

    /** As {@link StreamConnection#writeBehind}. */
    public int queue(StreamConnection.Bytes source, long available) {
        long space = window.space() - lane.queuedBytes() - RESERVED_WINDOW_BYTES;
        int length = (int) Math.min(Math.min(available, frameLimit.getAsLong()), space);
        if (length <= 0 || !isOpen() || lane.isFull()) {
            return 0;
        }
        lane.queueMessage(source, length);
        window.reserve(lane.queuedBytes());
        return length;
    }

    /** As {@link StreamConnection#awaitSent}. */
    public void awaitSent() {
        awaitsLinkOnly = true;
        var _ = writability.full(Writability.QUEUE);
    }

    /** False once either end has begun to close the connection, or it has failed. */
    public boolean isOpen() {
        return lane.isAccepting();
    }

    /** Whether the write that was refused would be refused again. */
    public boolean isBlocked() {
        if (awaitsLinkOnly) {
            return claim(1) == Link.NO_SPACE;
        }
        if (refused > 0 && claim(fit(refused)) != Link.NO_SPACE) {
            refused = 0;
            window.endStall();
        }
        return refused > 0;
    }

    private int fit(long available) {
        long limit = Math.min(frameLimit.getAsLong(), link.maxImmediateBytes());
        return (int) Math.min(Math.min(available, limit), window.space() - RESERVED_WINDOW_BYTES);
    }

    private long claim(int length) {
        return length > 0 && lane.isQueueEmpty() ? link.claimImmediate(length) : Link.NO_SPACE;
    }
}
