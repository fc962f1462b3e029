package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * The one endpoint to native code. Everything goes through libc's {@code syscall}, so there are two handles to link rather
 * than thirty, and no libc is too old. An instance holds errno and scratch memory for one thread at a time.
 */
final class Kernel {
    /** O_CLOEXEC, and its twins for sockets, epoll and eventfd. */
    static final int CLOSE_ON_EXEC = 0x80000;

    static final int NON_BLOCKING = 0x800;

    static final long FAILED = -1;

    private static final int SCRATCH_BYTES = 256;
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle WITH_ERRNO =
            link(7, Linker.Option.firstVariadicArg(1), Linker.Option.captureCallState("errno"));
    private static final MethodHandle WITHOUT_ERRNO = link(7, Linker.Option.firstVariadicArg(1));

    private final MemorySegment state = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());

    /** For the structs that calls take. */
    final MemorySegment scratch = Arena.ofAuto().allocate(SCRATCH_BYTES, Long.BYTES);

    /** After its words a handle takes a segment, which the kernel ignores and the JVM keeps alive for the call. */
    @SuppressWarnings("restricted")
    private static MethodHandle link(int words, Linker.Option... options) {
        FunctionDescriptor shape = FunctionDescriptor.of(JAVA_LONG);
        for (int i = 0; i < words; i++) {
            shape = shape.appendArgumentLayouts(JAVA_LONG);
        }
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow("syscall"), shape.appendArgumentLayouts(ADDRESS), options);
    }

    /** Links the handles, or throws {@link LinkageError}. */
    static void load() {}

    /**
     * Returns the call's result, or minus its errno.
     *
     * @param memory what the arguments point into
     */
    long call(Syscall call, MemorySegment memory, long a, long b, long c, long d, long e, long f) {
        try {
            long result = (long) WITH_ERRNO.invokeExact(state, call.number, a, b, c, d, e, f, memory);
            return result == FAILED ? -state.get(JAVA_INT, ERRNO_OFFSET) : result;
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    /**
     * As {@link #call}, for the data path. Capturing errno allocates unless the compiler happens to optimise that away,
     * so the call is first made without, and repeated only if it fails. A socket reports a reset only once, so the
     * repeat may name another error.
     */
    long callLightly(Syscall call, MemorySegment memory, long a, long b, long c, long d) {
        long result = attempt(call, memory, a, b, c, d);
        return result != FAILED ? result : call(call, memory, a, b, c, d, 0, 0);
    }

    /** A call that points at nothing but {@link #scratch}. */
    long call(Syscall call, long a, long b, long c, long d, long e) {
        return call(call, scratch, a, b, c, d, e, 0);
    }

    /** As {@link #call(Syscall, long, long, long, long, long)}, for a call that has to succeed. */
    long require(Syscall call, long a, long b, long c, long d, long e) throws OsException {
        return check(call, call(call, a, b, c, d, e));
    }

    static long check(Syscall call, long result) throws OsException {
        if (result < 0) {
            throw new OsException(call, (int) -result);
        }
        return result;
    }

    /** Returns the call's result, or {@link #FAILED} with no reason. It allocates nothing. Any thread. */
    static long attempt(Syscall call, MemorySegment memory, long a, long b, long c, long d) {
        try {
            return (long) WITHOUT_ERRNO.invokeExact(call.number, a, b, c, d, 0L, 0L, memory);
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    /** Any thread. */
    static void close(int descriptor) {
        attempt(Syscall.CLOSE, MemorySegment.NULL, descriptor, 0, 0, 0);
    }

    private static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(failure);
    }
}
