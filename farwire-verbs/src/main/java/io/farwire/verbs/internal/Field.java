package io.farwire.verbs.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * A member of a C struct, read and written given the struct's address. These are records because the JIT trusts their
 * fields: an access through a static final one compiles to a load or store at a constant offset.
 */
public sealed interface Field {
    /** The member as {@code offsetof} takes it. */
    String name();

    long offset();

    int size();

    record U8(String name, long offset) implements Field {
        @Override
        public int size() {
            return Byte.BYTES;
        }

        public int get(long struct) {
            return Byte.toUnsignedInt(Memory.ALL.get(JAVA_BYTE, struct + offset));
        }

        public void set(long struct, int value) {
            Memory.ALL.set(JAVA_BYTE, struct + offset, (byte) value);
        }
    }

    record U16(String name, long offset) implements Field {
        @Override
        public int size() {
            return Short.BYTES;
        }

        public int get(long struct) {
            return Short.toUnsignedInt(Memory.ALL.get(JAVA_SHORT_UNALIGNED, struct + offset));
        }

        public void set(long struct, int value) {
            Memory.ALL.set(JAVA_SHORT_UNALIGNED, struct + offset, (short) value);
        }
    }

    record U32(String name, long offset) implements Field {
        @Override
        public int size() {
            return Integer.BYTES;
        }

        public int get(long struct) {
            return Memory.ALL.get(JAVA_INT_UNALIGNED, struct + offset);
        }

        public void set(long struct, int value) {
            Memory.ALL.set(JAVA_INT_UNALIGNED, struct + offset, value);
        }

        public int get(ByteBuffer structs, int struct) {
            return structs.getInt(struct + (int) offset);
        }

        public void set(ByteBuffer structs, int struct, int value) {
            structs.putInt(struct + (int) offset, value);
        }
    }

    record U64(String name, long offset) implements Field {
        @Override
        public int size() {
            return Long.BYTES;
        }

        public long get(long struct) {
            return Memory.getLong(struct + offset);
        }

        public void set(long struct, long value) {
            Memory.setLong(struct + offset, value);
        }

        public long get(ByteBuffer structs, int struct) {
            return structs.getLong(struct + (int) offset);
        }

        public void set(ByteBuffer structs, int struct, long value) {
            structs.putLong(struct + (int) offset, value);
        }
    }

    /** An array, a nested struct, or a number in network order. */
    record Bytes(String name, long offset, int size) implements Field {
        public byte[] get(long struct) {
            return Memory.bytes(struct + offset, size);
        }

        public void set(long struct, byte[] value) {
            Memory.ALL.asSlice(struct + offset, size).copyFrom(MemorySegment.ofArray(value));
        }

        public String string(long struct) {
            return Memory.string(struct + offset);
        }
    }
}
