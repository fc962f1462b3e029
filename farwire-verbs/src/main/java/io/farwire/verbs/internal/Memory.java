package io.farwire.verbs.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native memory by address. Nothing here is checked: the caller keeps the memory alive and stays within it. */
public final class Memory {
    /** Being a constant with the global scope, it costs no liveness check. */
    @SuppressWarnings("restricted") // C hands out bare pointers.
    static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final int CACHE_LINE = 64;
    private static final long MOST_STRUCT_BYTES = 1 << 30;

    /** No address in a process has a higher bit. */
    private static final long ADDRESS_BITS = (1L << 62) - 1;

    // A segment's own accessors reach these through three more methods, which use up the JIT's budget for inlining.
    static final VarHandle INT = JAVA_INT_UNALIGNED.varHandle().withInvokeExactBehavior();
    static final VarHandle LONG = JAVA_LONG_UNALIGNED.varHandle().withInvokeExactBehavior();

    private Memory() {}

    /** The address of a member. The mask changes nothing, but proves to the JIT that it lies within {@link #ALL}. */
    static long at(long struct, long offset) {
        return (struct & ADDRESS_BITS) + offset;
    }

    public static long getLong(long address) {
        return (long) LONG.get(ALL, at(address, 0));
    }

    public static void setLong(long address, long value) {
        LONG.set(ALL, at(address, 0), value);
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
