package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.os.Descriptors;
import io.farwire.internal.runtime.os.Errnos;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.verbs.Errno;
import io.farwire.verbs.VerbsException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns what the binding throws into the one exception of the card interface. */
final class VerbsFailures {
    /** For commands, for events, and to look it up. */
    private static final int DESCRIPTORS_FOR_A_DEVICE = 3;

    private VerbsFailures() {}

    static <T extends @Nullable Object> T get(Supplier<T> call) {
        try {
            return call.get();
        } catch (VerbsException | IllegalArgumentException | IllegalStateException failure) {
            throw of(failure);
        }
    }

    static void run(Runnable call) {
        try {
            call.run();
        } catch (VerbsException | IllegalArgumentException | IllegalStateException failure) {
            throw of(failure);
        }
    }

    /** Returns whether the call succeeded. */
    static boolean attempt(Runnable call) {
        try {
            run(call);
            return true;
        } catch (DeviceException _) {
            return false;
        }
    }

    static DeviceException of(RuntimeException failure) {
        Errno errno = failure instanceof VerbsException verbs ? verbs.errno() : Errno.EINVAL;
        if (errno == Errno.ENODEV && isOutOfDescriptors()) {
            return outOfDescriptors(failure);
        }
        return new DeviceException(errno, String.valueOf(failure.getMessage()), failure);
    }

    /** rdma-core says that a library or a device is missing when it only lacks the descriptors to look for it. */
    static boolean isOutOfDescriptors() {
        try {
            Descriptors.requireSpare(DESCRIPTORS_FOR_A_DEVICE);
            return false;
        } catch (UncheckedIOException _) {
            return true;
        }
    }

    static DeviceException outOfDescriptors(@Nullable Throwable cause) {
        return new DeviceException(
                Errno.EMFILE, "Could not open an RDMA device. " + Errnos.advice(Errno.EMFILE), cause);
    }
}
