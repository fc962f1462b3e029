package io.farwire.verbs.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native memory by address. Nothing here is checked: the caller keeps the memory alive and stays within it. */
public final class Memory {
    /** Being a constant with the global scope, it costs no liveness check. */
    @SuppressWarnings("restricted") // C hands out bare pointers.
    public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final int CACHE_LINE = 64;
    private static final long MOST_STRUCT_BYTES = 1 << 30;

    private Memory() {}

    public static long getLong(long address) {
        return ALL.get(JAVA_LONG_UNALIGNED, address);
    }

    public static void setLong(long address, long value) {
        ALL.set(JAVA_LONG_UNALIGNED, address, value);
    }

    public static byte[] bytes(long address, int length) {
        return ALL.asSlice(address, length).toArray(JAVA_BYTE);
    }

    public static String string(long address) {
        return ALL.getString(address);
    }

    /**
     * Zeroed memory for the structs of the data path, which belongs to the garbage collector. An access to a buffer
     * takes far less of the JIT's budget for inlining than one to a segment, and a message needs some twenty.
     */
    public static ByteBuffer structs(long bytes) {
        if (bytes > MOST_STRUCT_BYTES) {
            throw new IllegalArgumentException(
                    "A list may take up to 1 GiB, not " + bytes + " bytes. Make it smaller.");
        }
        return ByteBuffer.allocateDirect((int) bytes + 2 * CACHE_LINE)
                .alignedSlice(CACHE_LINE)
                .order(ByteOrder.nativeOrder());
    }

    /** Converts between host and network order, in either direction. */
    public static int networkOrder(int value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Integer.reverseBytes(value);
    }

    /** Runs {@code action} when the scope closes, before the memory allocated in it so far is freed. */
    @SuppressWarnings("restricted") // Only the clean-up action is wanted; the segment is dropped.
    public static void onClose(MemorySegment.Scope scope, Runnable action) {
        MemorySegment.NULL.reinterpret(new ScopeAsArena(scope), _ -> action.run());
    }

    /** Clean-up actions are attached through an arena, but a segment reveals only its scope. */
    private record ScopeAsArena(MemorySegment.Scope scope) implements Arena {
        @Override
        public MemorySegment allocate(long byteSize, long byteAlignment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            throw new UnsupportedOperationException();
        }
    }
}
