package io.farwire.internal.runtime.os;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.Poller;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Chooses how loops wait. */
public final class Pollers {
    /** An interrupt cannot end a native wait, so a loop has to look for one now and then. */
    private static final long MAX_WAIT_NANOS = 250_000_000;

    private Pollers() {}

    /**
     * Opens epoll where it is wanted and available, and otherwise a selector, for which no native code is linked.
     *
     * @throws UncheckedIOException around a {@link FarwireException}, if descriptors have run out
     */
    public static Poller open(boolean useNative) {
        try {
            return useNative && isNativeAvailable() ? EpollPoller.open(MAX_WAIT_NANOS) : new NioPoller();
        } catch (IOException failure) {
            String message = "Could not start an event loop: " + failure.getMessage();
            throw new UncheckedIOException(
                    message, new FarwireException(FarwireException.Code.LOCAL_ERROR, message, failure));
        }
    }

    /** Whether this is Linux on x86-64 or aarch64, with native access allowed. Finding out links native code. */
    public static boolean isNativeAvailable() {
        if (!HostPlatform.SUPPORTED) {
            return false;
        }
        try {
            Kernel.load();
            return true;
        } catch (LinkageError denied) {
            return false;
        }
    }

    /** Rounds up, since a wait that rounds down to nothing would spin until its deadline. */
    static long millis(long nanos) {
        return Math.ceilDiv(Math.max(0, nanos), 1_000_000);
    }
}
