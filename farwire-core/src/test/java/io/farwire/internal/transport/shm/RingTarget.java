package io.farwire.internal.transport.shm;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Both ends of a ring, while the input overwrites its headers and control words, as a peer can at any time. */
public final class RingTarget implements Link.Receiver {
    private static final int CAPACITY = Ring.MIN_BYTES;
    private static final MemorySegment RING = Arena.global().allocate(Ring.footprint(CAPACITY), Long.BYTES);
    private static final long[] CONTROL_WORDS = {Ring.CONSUMED, Ring.READER_ASLEEP, Ring.WRITER_ASLEEP};

    private RingTarget() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider input) {
        RING.fill((byte) 0);
        var reader = new RingReader(RING, CAPACITY, new RingTarget());
        var writer = new RingWriter(RING, CAPACITY);
        while (input.remainingBytes() > 0) {
            switch (input.consumeInt(0, 7)) {
                case 0 -> RING.set(Wire.LONG, Ring.FRAMES + reader.position() % CAPACITY, header(input));
                case 1 ->
                    RING.set(
                            Wire.LONG,
                            input.pickValue(CONTROL_WORDS),
                            input.consumeBoolean() ? input.consumeLong() : 8L * input.consumeInt(0, CAPACITY));
                case 2, 3, 4 -> {
                    if (!write(writer, input.consumeInt(0, Wire.MAX_BODY_BYTES) >> input.consumeInt(0, 3))) {
                        return;
                    }
                }
                default -> {
                    if (!read(reader)) {
                        return;
                    }
                }
            }
        }
    }

    private static long header(FuzzedDataProvider input) {
        return switch (input.consumeInt(0, 3)) {
            case 0 -> input.consumeLong();
            case 1 -> Ring.REWIND;
            default -> Wire.header(input.consumeInt(0, 255), input.consumeInt(0, Wire.MAX_BODY_BYTES + 8));
        };
    }

    private static boolean write(RingWriter writer, int length) {
        try {
            long at = writer.claim(length);
            if (at != Link.NO_SPACE) {
                checkInside(at, length);
                writer.commit(Frames.WHOLE, length);
            }
            return true;
        } catch (ProtocolViolation refused) {
            Fuzz.reach("bad position");
            return false;
        }
    }

    private static boolean read(RingReader reader) {
        try {
            reader.poll();
            reader.report();
            Fuzz.reach(reader.position() > CAPACITY ? "lap" : "poll");
            return true;
        } catch (ProtocolViolation refused) {
            Fuzz.reach("bad header");
            return false;
        }
    }

    private static void checkInside(long offset, int length) {
        if (offset < Ring.FRAMES || length < 0 || length > Wire.MAX_BODY_BYTES || offset + length > RING.byteSize()) {
            throw new AssertionError("A frame of " + length + " bytes at " + offset + " lies outside the ring.");
        }
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        Fuzz.reach("frame");
        checkInside(offset, length);
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        throw new AssertionError("A reader does not break its link.", cause);
    }
}
