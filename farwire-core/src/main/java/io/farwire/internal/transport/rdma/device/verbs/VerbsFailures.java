package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.os.Descriptors;
import io.farwire.internal.runtime.os.Errnos;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.verbs.Errno;
import io.farwire.verbs.Resource;
import io.farwire.verbs.VerbsException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.function.Function;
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

    /** It needs no heap to start, as a lambda for {@link #run} would. */
    static void close(Resource resource) {
        try {
            resource.close();
        } catch (VerbsException | IllegalStateException failure) {
            throw of(failure);
        }
    }

    /** Gives what has just been made its wrapper, or closes it if there is no heap for one. */
    static <R extends Resource, W> W wrap(Supplier<R> make, Function<R, W> wrapper) {
        R made = get(make);
        try {
            return wrapper.apply(made);
        } catch (OutOfMemoryError full) {
            close(made);
            throw full;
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
        DeviceException plain = new DeviceException(errno, String.valueOf(failure.getMessage()), failure);
        return errno == Errno.ENODEV ? lackOfDescriptors().orElse(plain) : plain;
    }

    /** rdma-core says that a library or a device is missing when it only lacks the descriptors to look for it. */
    static Optional<DeviceException> lackOfDescriptors() {
        try {
            Descriptors.requireSpare(DESCRIPTORS_FOR_A_DEVICE);
            return Optional.empty();
        } catch (UncheckedIOException shortage) {
            Errno limit = Descriptors.whichLimit(shortage);
            return Optional.of(
                    new DeviceException(limit, "Could not open an RDMA device. " + Errnos.advice(limit), shortage));
        }
    }
}
