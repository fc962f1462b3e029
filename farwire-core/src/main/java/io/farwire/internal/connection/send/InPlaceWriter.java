package io.farwire.internal.connection.send;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.farwire.MessageWriter;
import io.farwire.SendResult;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.MessageRun;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/**
 * Writes a message at the link's cursor if it fits there, and otherwise into an array. It only appends, so no stale byte of the
 * link's memory can be sent, and it checks before each store that the place is still its own.
 */
@SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"
}) // What counts is that they are the same objects.
final class InPlaceWriter implements MessageWriter {
    private final MessageSender sender;
    private final SendLane lane;
    private final MessageRun run;
    private final ConnectionScheduler scheduler;
    private MemorySegment array = MemorySegment.ofArray(new byte[0]);
    private FrameCursor cursor = FrameCursor.NONE;
    private MemorySegment memory = array;
    private boolean isClaimed;
    private boolean isInPlace;

    /** On the loop the same rules hold for the array, so that a program which breaks them fails every time. */
    private boolean isOnLoop;

    private long start;
    private long next;
    private long end;

    private long turn;

    InPlaceWriter(MessageSender sender, SendLane lane, ConnectionScheduler scheduler) {
        this.sender = sender;
        this.lane = lane;
        this.run = lane.run();
        this.scheduler = scheduler;
    }

    @Override
    public SendResult tryClaim(int bytes) {
        if (bytes < 0 || bytes > MAX_BYTES) {
            throw new IllegalArgumentException("A claim is for 0 to " + MAX_BYTES + " bytes, not " + bytes
                    + ". Build a larger message in a Buffer.");
        }
        FrameCursor open = run.cursorFor(bytes);
        if (open == null) {
            return stage(bytes);
        }
        // A skipped store skips the collector's barrier.
        if (cursor != open || memory != open.memory) {
            cursor = open;
            memory = open.memory;
        }
        isInPlace = true;
        begin(true, open.body(), bytes);
        return SendResult.ACCEPTED;
    }

    private SendResult stage(int bytes) {
        isClaimed = false;
        isInPlace = false;
        SendResult result = lane.check(bytes);
        if (result == SendResult.ACCEPTED) {
            if (array.byteSize() < bytes) {
                array = MemorySegment.ofArray(new byte[Math.min(2 * bytes, MAX_BYTES)]);
            }
            memory = array;
            boolean onLoop = scheduler.inLoop();
            if (onLoop) {
                // So that any other send, and the end of the iteration, end this turn.
                scheduler.endRun();
                scheduler.flushSoon();
            }
            begin(onLoop, 0, bytes);
        }
        return result;
    }

    private void begin(boolean onLoop, long offset, int bytes) {
        isClaimed = true;
        isOnLoop = onLoop;
        start = offset;
        next = offset;
        end = offset + bytes;
        if (onLoop) {
            turn = scheduler.beginTurn();
        }
    }

    private void checkClaim() {
        if (!isClaimed) {
            throw new IllegalStateException(
                    "Nothing is claimed. Call tryClaim, and go on only if it answers ACCEPTED.");
        }
        boolean hasMoved = isInPlace && (cursor.body() != start || cursor.limit < end || cursor.memory != memory);
        if (hasMoved || (isOnLoop && turn != scheduler.turn())) {
            throw new IllegalStateException(
                    "The claim has lapsed. Commit before the connection sends anything else, and before its loop goes on.");
        }
    }

    private long at(long bytes) {
        checkClaim();
        if (bytes < 0 || bytes > end - next) {
            throw new IndexOutOfBoundsException(
                    bytes + " bytes do not fit the " + (end - next) + " that are left of the claim.");
        }
        return next;
    }

    @Override
    public MessageWriter putByte(byte value) {
        memory.set(JAVA_BYTE, at(1), value);
        next++;
        return this;
    }

    @Override
    public MessageWriter putInt(int value) {
        memory.set(Wire.INT, at(Integer.BYTES), value);
        next += Integer.BYTES;
        return this;
    }

    @Override
    public MessageWriter putLong(long value) {
        memory.set(Wire.LONG, at(Long.BYTES), value);
        next += Long.BYTES;
        return this;
    }

    @Override
    public MessageWriter put(MemorySegment source, long offset, long length) {
        Segments.copy(source, offset, memory, at(length), length);
        next += length;
        return this;
    }

    @Override
    public SendResult commit() {
        if (isClaimed && !lane.isAccepting()) {
            isClaimed = false;
            return SendResult.CLOSED;
        }
        checkClaim();
        isClaimed = false;
        int length = (int) (next - start);
        if (!isInPlace) {
            return sender.sendIgnoringBound(array, length);
        }
        run.commit(length);
        return SendResult.ACCEPTED;
    }
}
