package io.farwire.verbs.internal;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A function that is called for every message or wake-up, such as post, poll or arm. Pointers travel as longs and errno is not captured, so a
 * call acquires no arena and allocates nothing.
 *
 * @param critical whether the function stays in user space, so that the JVM can skip its thread-state transitions
 */
public record DataPath(MemorySegment function, boolean critical) {
    private static final FunctionDescriptor SHAPE = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle ORDINARY = link();
    private static final MethodHandle CRITICAL = link(Linker.Option.critical(false));

    @SuppressWarnings("restricted") // Calling C is what the module is for.
    private static MethodHandle link(Linker.Option... options) {
        return Linker.nativeLinker().downcallHandle(SHAPE, options);
    }

    public static DataPath at(long address, boolean critical) {
        return new DataPath(MemorySegment.ofAddress(address), critical);
    }

    public int call(long queue, long second, long third) {
        try {
            return critical
                    ? (int) CRITICAL.invokeExact(function, queue, second, third)
                    : (int) ORDINARY.invokeExact(function, queue, second, third);
        } catch (Throwable t) {
            throw Downcall.rethrow(t);
        }
    }
}
