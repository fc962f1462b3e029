package io.farwire.internal.lane.flow;

import io.farwire.Metric;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameSink;
import java.lang.foreign.MemorySegment;

/** Copies a payload of any size into as many frames as it takes. */
public final class PieceWriter {
    /** A payload, and how much of it has gone. */
    public interface Source {
        long remaining();

        /** Writes the prefix, and the next {@code length} bytes after it. Returns false to stop without this frame. */
        boolean fill(MemorySegment frame, long at, int length);

        /** The frame that was filled is on the link. */
        void advance(int length);
    }

    private final FrameSink sink;
    private final ConnectionScheduler scheduler;
    private final Counters counters;

    public PieceWriter(FrameSink sink, ConnectionScheduler scheduler, Counters counters) {
        this.sink = sink;
        this.scheduler = scheduler;
        this.counters = counters;
    }

    /**
     * Returns true once all of the payload has gone. Otherwise the connection is pumped when more can.
     *
     * @param prefixBytes what the source writes ahead of each piece
     */
    public boolean write(int tag, int prefixBytes, Source source) {
        for (int quota = ConnectionScheduler.QUANTUM_BYTES; source.remaining() > 0; ) {
            if (quota <= 0) {
                scheduler.pumpSoon();
                return false;
            }
            int length = (int) Math.min(source.remaining(), sink.maxFrameBytes() - prefixBytes);
            long at = sink.claim(prefixBytes + length);
            if (at == FrameSink.NO_SPACE || !source.fill(sink.claimed(), at, length)) {
                return false;
            }
            sink.commit(tag, prefixBytes + length);
            counters.add(Metric.BYTES_COPIED, length);
            source.advance(length);
            quota -= length;
        }
        return true;
    }
}
