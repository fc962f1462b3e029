package io.farwire.verbs.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The stubs for calls off the data path. They are linked on first use, so only once a library has loaded. */
@SuppressWarnings("restricted") // Calling C is what the module is for.
public final class Downcall {
    static final MemoryLayout STATE = Linker.Option.captureStateLayout();

    private static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle FIXED = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));
    private static final MethodHandle VARIADIC = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1));

    private Downcall() {}

    /** Space for the errno of {@link #call}, for a caller that must not allocate each time. */
    public static MemorySegment newState() {
        return Arena.ofAuto().allocate(STATE);
    }

    public static int errno(MemorySegment state) {
        return state.get(JAVA_INT, ERRNO);
    }

    public static long call(MemorySegment target, MemorySegment state, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) FIXED.invokeExact(target, state, a, b, c, d, e, f);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    /** Calls {@code fcntl}, {@code open} or {@code syscall}. */
    static int variadic(String symbol, long a, long b, long c) {
        try {
            return (int) VARIADIC.invokeExact(MemorySegment.ofAddress(Library.C.find(symbol)), a, b, c);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    /** Sets {@code O_NONBLOCK}, which cannot fail on an open descriptor. */
    public static void makeNonBlocking(int descriptor) {
        int flags = variadic("fcntl", descriptor, Constants.F_GETFL, 0);
        variadic("fcntl", descriptor, Constants.F_SETFL, flags | Constants.O_NONBLOCK);
    }

    /** Releases the file behind a descriptor, but leaves the number taken, for its owner to close. Best effort. */
    public static void revoke(int descriptor) {
        try (Arena arena = Arena.ofConfined()) {
            long path = arena.allocateFrom("/dev/null").address();
            int inert = variadic("open", path, Constants.O_RDONLY | Constants.O_CLOEXEC, 0);
            if (inert >= 0) {
                Function.DUP3.call(inert, descriptor, Constants.O_CLOEXEC);
                Function.CLOSE.call(inert);
            }
        }
    }

    /** A method handle declares {@code Throwable}, though a downcall throws nothing checked. */
    static RuntimeException rethrow(Throwable t) {
        if (t instanceof Error error) {
            throw error;
        }
        return t instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(t);
    }
}
