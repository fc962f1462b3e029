package io.farwire.internal.wire;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import java.lang.foreign.MemorySegment;

/** A reusable cursor over a frame's body. It reads each word once, so a peer cannot change one after it is checked. */
public final class Fields {
    private MemorySegment memory = MemorySegment.NULL;
    private long position;
    private long end;

    public Fields of(MemorySegment memory, long offset, int length) {
        this.memory = memory;
        position = offset;
        end = offset + length;
        return this;
    }

    public long next() {
        Protocol.check(remaining() >= Long.BYTES, "a frame that is too short");
        position += Long.BYTES;
        return memory.get(Wire.LONG, position - Long.BYTES);
    }

    /** The next word, which must lie between the bounds, both included. */
    public long next(long least, long most, String what) {
        long value = next();
        if (value < least || value > most) {
            throw new ProtocolViolation("%s of %d, outside %d to %d".formatted(what, value, least, most));
        }
        return value;
    }

    public int remaining() {
        return (int) (end - position);
    }

    /** What the remaining bytes lie in. */
    public MemorySegment memory() {
        return memory;
    }

    /** Where the remaining bytes start. */
    public long position() {
        return position;
    }

    /** The remaining bytes, as text that is safe to print. */
    public String text() {
        return WireText.decode(memory.asSlice(position, remaining()));
    }
}
