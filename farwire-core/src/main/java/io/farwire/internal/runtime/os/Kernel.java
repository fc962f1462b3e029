package io.farwire.internal.runtime.os;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * System calls. Everything goes through libc's {@code syscall}, so there are two handles to link rather
 * than thirty, and no libc is too old. An instance holds errno and scratch memory for one thread at a time.
 */
final class Kernel {
    /** O_CLOEXEC, and its twins for sockets, epoll and eventfd. */
    static final int CLOSE_ON_EXEC = 0x80000;

    static final int NON_BLOCKING = 0x800;

    static final long FAILED = -1;

    private static final int SCRATCH_BYTES = 256;

    private final MemorySegment state = Downcall.newState();

    /** For the structs that calls take. */
    final MemorySegment scratch = Arena.ofAuto().allocate(SCRATCH_BYTES, Long.BYTES);

    /** Links the handles, or throws {@link LinkageError}. */
    static void load() {
        var _ = Downcall.Syscalls.WITH_ERRNO.type();
    }

    /**
     * Returns the call's result, or minus its errno.
     *
     * @param memory what the arguments point into
     */
    long call(Syscall call, MemorySegment memory, long a, long b, long c, long d, long e, long f) {
        try {
            long result = (long) Downcall.Syscalls.WITH_ERRNO.invokeExact(state, call.number, a, b, c, d, e, f, memory);
            return result == FAILED ? -Downcall.errno(state) : result;
        } catch (Throwable failure) {
            throw Downcall.rethrow(failure);
        }
    }

    /**
     * As {@link #call}, for the data path. Capturing errno allocates unless the compiler happens to optimise that away,
     * so the call is first made without, and repeated only if it fails. A socket reports a reset only once, so the
     * repeat may name another error.
     */
    long callLightly(Syscall call, MemorySegment memory, long a, long b, long c, long d) {
        long result = attempt(call, memory, a, b, c, d, 0);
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
    static long attempt(Syscall call, MemorySegment memory, long a, long b, long c, long d, long e) {
        try {
            return (long) Downcall.Syscalls.WITHOUT_ERRNO.invokeExact(call.number, a, b, c, d, e, 0L, memory);
        } catch (Throwable failure) {
            throw Downcall.rethrow(failure);
        }
    }

    /** Any thread. */
    static void close(int descriptor) {
        attempt(Syscall.CLOSE, MemorySegment.NULL, descriptor, 0, 0, 0, 0);
    }
}
