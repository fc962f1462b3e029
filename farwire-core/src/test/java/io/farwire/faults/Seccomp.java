package io.farwire.faults;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Has the kernel refuse a system call to the calling thread and its later children, for good. For a child process. */
enum Seccomp {
    CLONE(56, 220),
    CLONE3(435, 435),
    MEMFD_CREATE(319, 279);

    static final int EAGAIN = 11;
    static final int ENOSYS = 38;

    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final long MODE_FILTER = 2;
    private static final int LOAD_NUMBER = 0x20;
    private static final int SKIP_ONE_UNLESS_EQUAL = 0x15 | 1 << 24;
    private static final int RETURN = 0x06;
    private static final int ERRNO = 0x50000;
    private static final int ALLOW = 0x7fff0000;

    private final int number;

    Seccomp(int x86, int arm) {
        number = System.getProperty("os.arch").equals("aarch64") ? arm : x86;
    }

    @SuppressWarnings("restricted")
    void refuse(int errno) {
        Linker linker = Linker.nativeLinker();
        MethodHandle prctl = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("prctl"),
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                Linker.Option.firstVariadicArg(1));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment filter = arena.allocateFrom(
                    JAVA_INT, LOAD_NUMBER, 0, SKIP_ONE_UNLESS_EQUAL, number, RETURN, ERRNO | errno, RETURN, ALLOW);
            MemorySegment program = arena.allocateFrom(JAVA_LONG, filter.byteSize() / Long.BYTES, filter.address());
            assertThat((int) prctl.invokeExact(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
                    .isZero();
            assertThat((int) prctl.invokeExact(PR_SET_SECCOMP, MODE_FILTER, program.address(), 0L, 0L))
                    .isZero();
        } catch (Throwable failure) {
            throw new AssertionError("Could not install a seccomp filter.", failure);
        }
    }
}
