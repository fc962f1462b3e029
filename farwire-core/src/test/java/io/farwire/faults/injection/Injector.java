package io.farwire.faults.injection;

import java.util.List;
import java.util.Set;

/** What the rewritten classes ask before a system call or an allocation. One thread drives both ends of a trial. */
public final class Injector {
    /** A kind of failure. It is told of everything that could fail, in order. */
    interface Fault {
        /** Returns the errno to fail with, or 0. */
        default int systemCall(String name, long firstArgument) {
            return 0;
        }

        default boolean failsAllocation() {
            return false;
        }

        default boolean failsPoolBlock() {
            return false;
        }

        /** One end has had its turn. */
        default void turnEnded() {}
    }

    static final Fault NONE = new Fault() {};

    private static final int EPOLL_CTL_ADD = 1;
    /** They only give something back, or add one to a counter. */
    private static final Set<String> INFALLIBLE = Set.of("close", "munmap", "write");

    static Fault fault = NONE;

    private Injector() {}

    public static long systemCall(Object call, long first, long second) {
        String name = call.toString();
        // Changing or deleting an entry needs nothing that could run out.
        boolean infallible = INFALLIBLE.contains(name)
                || callers().contains("Mapping.recycle")
                || (name.equals("epoll_ctl") && second != EPOLL_CTL_ADD);
        return infallible ? 0 : fault.systemCall(name, first);
    }

    public static void allocation() {
        if (fault.failsAllocation()) {
            throw new OutOfMemoryError("injected");
        }
    }

    public static void poolBlock() {
        if (fault.failsPoolBlock()) {
            throw new OutOfMemoryError("injected");
        }
    }

    /** The library's methods on the stack, innermost first, each as {@code Class.method}. */
    static List<String> callers() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().startsWith("io.farwire.internal."))
                        .map(frame -> frame.getClassName().replaceAll(".*\\.", "") + "." + frame.getMethodName())
                        .toList());
    }
}
