package io.farwire.internal.connection.rma;

import io.farwire.Metric;
import io.farwire.internal.lane.bulk.ExposedRange;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.Link;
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

    private static final class Read {
        long operation;
        long opening;
        long offset;
        long remaining;
    }

    private final Line line;
    private final ExposedRanges openings;
    private final int maxReads;
    private final ArrayDeque<Read> reads = new ArrayDeque<>(1);
    private final ArrayDeque<Read> spareReads = new ArrayDeque<>(1);

    public RmaResponder(Line line, ExposedRanges openings) {
        this.line = line;
        this.openings = openings;
        this.maxReads = line.config.get(AllSettings.MAX_OPERATIONS) + RmaOperations.MAX_FETCHES;
    }

    /** Only a transfer's last piece names its operation, and is answered. */
    public void onWrite(Fields frame) {
        long operation = frame.next();
        long id = frame.next();
        long offset = frame.next();
        int length = frame.remaining();
        ExposedRange target = openings.checked(id, RemoteWindow.WRITE, offset, length);
        Segments.copy(frame.memory(), frame.position(), target.memory().base(), target.offset() + offset, length);
        line.counters.add(Metric.BYTES_COPIED, length);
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
        ExposedRange target = openings.checked(id, RemoteWindow.ATOMIC, offset, Long.BYTES);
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
        line.control.begin(Frames.RESULT).word(operation).word(value).send();
    }

    public void onRead(Fields frame) {
        Protocol.check(reads.size() < maxReads, "more region operations than max-operations allows");
        Read read = spareReads.isEmpty() ? new Read() : spareReads.pop();
        read.operation = frame.next();
        read.opening = frame.next();
        read.offset = frame.next();
        read.remaining = frame.next(1, Long.MAX_VALUE, "a read length");
        openings.checked(read.opening, RemoteWindow.READ, read.offset, read.remaining);
        reads.add(read);
        line.pumpSoon();
    }

    public void pump() {
        for (long budget = Line.TURN_BYTES; !reads.isEmpty(); ) {
            if (budget <= 0) {
                line.pumpSoon();
                return;
            }
            Read read = reads.element();
            int length = (int) Math.min(read.remaining, line.link.maxFrameBytes() - Long.BYTES);
            if (!sendPiece(read, length)) {
                return;
            }
            budget -= length;
            if (read.remaining == 0) {
                spareReads.push(reads.remove());
            }
        }
    }

    private boolean sendPiece(Read read, int length) {
        // Checked for every piece: a hostile peer could have released the grant, and the owner freed the memory.
        ExposedRange source = openings.checked(read.opening, RemoteWindow.READ, read.offset, length);
        long at = line.link.claim(Long.BYTES + length);
        if (at == Link.NO_SPACE) {
            return false;
        }
        MemorySegment out = line.link.claimed();
        out.set(Wire.LONG, at, read.operation);
        Segments.copy(source.memory().base(), source.offset() + read.offset, out, at + Long.BYTES, length);
        line.link.commit(Frames.DATA, Long.BYTES + length);
        line.counters.add(Metric.BYTES_COPIED, length);
        read.offset += length;
        read.remaining -= length;
        return true;
    }
}
