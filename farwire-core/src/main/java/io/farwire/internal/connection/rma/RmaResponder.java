package io.farwire.internal.connection.rma;

import io.farwire.Metric;
import io.farwire.internal.lane.bulk.ExposedRange;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.Fetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;

/** Performs the peer's atomic operations on this loop, and its READs and WRITEs where no card can. */
public final class RmaResponder {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    private final class Read implements PieceWriter.Source {
        long operation;
        long rangeId;
        long offset;
        long remaining;

        @Override
        public long remaining() {
            return remaining;
        }

        @Override
        public boolean fill(MemorySegment frame, long at, int length) {
            // Checked for every piece: a hostile peer could have released the grant, and the owner freed the memory.
            ExposedRange source = ranges.checked(rangeId, RemoteWindow.READ, offset, length);
            frame.set(Wire.LONG, at, operation);
            Segments.copy(source.memory().base(), source.offset() + offset, frame, at + Long.BYTES, length);
            return true;
        }

        @Override
        public void advance(int length) {
            offset += length;
            remaining -= length;
        }
    }

    private final ExposedRanges ranges;
    private final PieceWriter pieces;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final int maxReads;
    private final ArrayDeque<Read> reads = new ArrayDeque<>(1);
    private final ArrayDeque<Read> spareReads = new ArrayDeque<>(1);

    public RmaResponder(
            ExposedRanges ranges,
            PieceWriter pieces,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            Counters counters,
            int maxOperations) {
        this.ranges = ranges;
        this.pieces = pieces;
        this.control = control;
        this.scheduler = scheduler;
        this.counters = counters;
        this.maxReads = maxOperations + Fetcher.MAX_FETCHES;
    }

    /** Only a transfer's last piece names its operation, and is answered. */
    public void onWrite(Fields frame) {
        long operation = frame.next();
        long id = frame.next();
        long offset = frame.next();
        int length = frame.remaining();
        ExposedRange target = ranges.checked(id, RemoteWindow.WRITE, offset, length);
        Segments.copy(frame.memory(), frame.position(), target.memory().base(), target.offset() + offset, length);
        counters.add(Metric.BYTES_COPIED, length);
        if (operation != IdAllocator.NONE) {
            answer(operation, 0);
        }
    }

    public void onAtomic(int type, Fields frame) {
        long operation = frame.next();
        long id = frame.next();
        long offset = frame.next();
        long operand = frame.next();
        long replacement = frame.next();
        ExposedRange target = ranges.checked(id, RemoteWindow.ATOMIC, offset, Long.BYTES);
        Protocol.check(offset % Long.BYTES == 0, "an atomic operation that is not aligned");
        MemorySegment base = target.memory().base();
        long at = target.offset() + offset;
        answer(
                operation,
                type == Frames.FETCH_AND_ADD
                        ? (long) WORD.getAndAdd(base, at, operand)
                        : (long) WORD.compareAndExchange(base, at, operand, replacement));
    }

    private void answer(long operation, long value) {
        control.begin(Frames.RESULT).word(operation).word(value).send();
    }

    public void onRead(Fields frame) {
        Protocol.check(reads.size() < maxReads, "more region operations than max-operations allows");
        Read read = spareReads.isEmpty() ? new Read() : spareReads.pop();
        read.operation = frame.next();
        read.rangeId = frame.next();
        read.offset = frame.next();
        read.remaining = frame.next(1, Long.MAX_VALUE, "a read length");
        ranges.checked(read.rangeId, RemoteWindow.READ, read.offset, read.remaining);
        reads.add(read);
        scheduler.pumpSoon();
    }

    public void pump() {
        for (long quota = ConnectionScheduler.QUANTUM_BYTES; !reads.isEmpty(); ) {
            if (quota <= 0) {
                scheduler.pumpSoon();
                return;
            }
            quota -= reads.element().remaining;
            if (!pieces.write(Frames.DATA, Long.BYTES, reads.element())) {
                return;
            }
            spareReads.push(reads.remove());
        }
    }
}
