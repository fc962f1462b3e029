package io.farwire.internal.transport.shm;

import io.farwire.internal.transport.DirectInput;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.function.IntPredicate;

/** Reads frames from memory that the peer can change at any time. Each header is read once, and then checked. */
public final class RingReader {
    private static final int FRAMES_PER_POLL = 256;
    /** What may go unreported. It leaves space for the longest frame in the smallest ring, so no writer is stuck. */
    private static final int REPORT_BYTES = 32 * 1024;

    private final MemorySegment ring;
    private final int mask;
    private Link.Receiver receiver;
    private long head;
    private long reported;
    private boolean hasRunDry;

    /** @param ring {@link Ring#footprint} bytes, aligned to 8, with any contents */
    public RingReader(MemorySegment ring, int capacity, Link.Receiver receiver) {
        this.ring = ring;
        this.mask = capacity - 1;
        this.receiver = receiver;
    }

    void deliverTo(Link.Receiver next) {
        receiver = next;
    }

    Link.Receiver receiver() {
        return receiver;
    }

    /**
     * Delivers some frames, and returns how many headers it read. It stops where a {@link #report} is due.
     *
     * @throws ProtocolViolation at a bad header, after the frames before it
     */
    public int poll() {
        int count = 0;
        while (count < FRAMES_PER_POLL && !isReportDue()) {
            long header = nextHeader();
            if (header == 0) {
                hasRunDry = true;
                return count;
            }
            count++;
            take(header);
        }
        hasRunDry = false;
        return count;
    }

    /** Whether the last {@link #poll()} took all that there was. */
    boolean hasRunDry() {
        return hasRunDry;
    }

    /** As {@link DirectInput#poll}. A bad header is left for {@link #poll()} to find. */
    DirectInput.Found pollOne(IntPredicate wanted) {
        long header = nextHeader();
        if (header == 0) {
            return DirectInput.Found.NOTHING;
        }
        if (header != Ring.REWIND && !(Wire.isLegal(header) && wanted.test(Wire.tag(header)))) {
            return DirectInput.Found.OTHER;
        }
        take(header);
        return header == Ring.REWIND ? DirectInput.Found.NOTHING : DirectInput.Found.DELIVERED;
    }

    private long nextHeader() {
        return Ring.acquire(ring, Ring.FRAMES + (head & mask));
    }

    private void take(long header) {
        long position = head;
        if (Wire.isLegal(header)) {
            int length = Wire.length(header);
            head = Ring.after(position, Wire.footprint(length), mask);
            receiver.onFrame(Wire.tag(header), ring, Ring.FRAMES + (position & mask) + Wire.HEADER_BYTES, length);
        } else if (header == Ring.REWIND) {
            head = Ring.nextLap(position, mask);
        } else {
            throw Wire.illegalHeader(header);
        }
    }

    public boolean isReportDue() {
        return head - reported >= REPORT_BYTES;
    }

    /** Gives what has been read back to the writer, and returns whether that has to be woken. */
    public boolean report() {
        if (head == reported) {
            return false;
        }
        reported = head;
        Ring.release(ring, Ring.CONSUMED, head);
        return Ring.takeDown(ring, Ring.WRITER_ASLEEP);
    }

    long position() {
        return head;
    }

    /** Asks to be woken by the next flush. Returns false if a frame is already there. */
    public boolean sleep() {
        Ring.raise(ring, Ring.READER_ASLEEP);
        return nextHeader() == 0;
    }

    /** Spares the writer the call that would wake this end. */
    void wake() {
        Ring.release(ring, Ring.READER_ASLEEP, 0);
    }
}
