package io.farwire.verbs.internal;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.Arena;

/** The costly half of an asymmetric fence: it lets the other threads order a store before a load at no cost. */
public final class Barrier {
    /** The C library has no wrapper for membarrier(2). */
    public static final int SYS_MEMBARRIER = switch (System.getProperty("os.arch", "")) {
        case "amd64" -> 324;
        case "ppc64le" -> 365;
        default -> 283;
    };

    private static final boolean REGISTERED = membarrier(Constants.MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);

    private Barrier() {}

    /** Returns once every thread of the process has passed a full memory fence. */
    @SuppressWarnings("MustBeClosedChecker") // It is closed at once.
    public static void fenceAllThreads() {
        if (!REGISTERED || !membarrier(Constants.MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
            // Closing a shared arena shakes hands with every thread: as good, but slower.
            Arena.ofShared().close();
        }
    }

    private static boolean membarrier(int command) {
        return Downcall.call("syscall", SYS_MEMBARRIER, command, 0) == 0;
    }
}
