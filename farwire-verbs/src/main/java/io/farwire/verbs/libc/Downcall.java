package io.farwire.verbs.libc;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The stubs for calls into C, apart from the card's data path. They are linked on first use. */
@SuppressWarnings("restricted") // Calling C is what the class is for.
public final class Downcall {
    public static final MemoryLayout STATE = Linker.Option.captureStateLayout();

    private static final long ERRNO = STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final Linker.Option CAPTURE_ERRNO = Linker.Option.captureCallState("errno");
    private static final FunctionDescriptor SIX_WORDS =
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

    /** Each holder links its stubs when it is first used, so that start-up pays for no others. */
    private static final class Fixed {
        static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(SIX_WORDS, CAPTURE_ERRNO);
    }

    private static final class Variadic {
        static final MethodHandle CALL = Linker.nativeLinker()
                .downcallHandle(
                        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                        Linker.Option.firstVariadicArg(1));
    }

    /** Handles on {@code syscall}. After its seven words each takes a segment, which the JVM keeps alive for the call. */
    public static final class Syscalls {
        /** It takes a {@link #newState()} first. */
        public static final MethodHandle WITH_ERRNO = link(Linker.Option.firstVariadicArg(1), CAPTURE_ERRNO);

        public static final MethodHandle WITHOUT_ERRNO = link(Linker.Option.firstVariadicArg(1));

        private Syscalls() {}

        private static MethodHandle link(Linker.Option... options) {
            return Linker.nativeLinker()
                    .downcallHandle(find("syscall"), SIX_WORDS.appendArgumentLayouts(JAVA_LONG, ADDRESS), options);
        }
    }

    private Downcall() {}

    private static MemorySegment find(String symbol) {
        return Linker.nativeLinker().defaultLookup().findOrThrow(symbol);
    }

    /** Space for the errno of a call, for a caller that must not allocate each time. */
    public static MemorySegment newState() {
        return Arena.ofAuto().allocate(STATE);
    }

    public static int errno(MemorySegment state) {
        return state.get(JAVA_INT, ERRNO);
    }

    public static long call(MemorySegment target, MemorySegment state, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) Fixed.CALL.invokeExact(target, state, a, b, c, d, e, f);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    /** Calls a function of the C library that takes up to three words, and may be variadic. */
    public static int call(String symbol, long a, long b, long c) {
        try {
            return (int) Variadic.CALL.invokeExact(find(symbol), a, b, c);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    /** A method handle declares {@code Throwable}, though a downcall throws nothing checked. */
    public static RuntimeException rethrow(Throwable t) {
        if (t instanceof Error error) {
            throw error;
        }
        return t instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(t);
    }
}
