package io.farwire.verbs;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Library;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.VerbsStructs.IbvDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;

/** The entry point: whether RDMA can be used here, and with which devices. Safe for any thread. */
public final class Verbs {
    /** Whether a child made by {@code fork} can corrupt registered memory. */
    public enum ForkSafety {
        /** It can. The JDK starts processes with {@code posix_spawn} by default, which is safe regardless. */
        DISABLED,
        /** With {@code RDMAV_FORK_SAFE=1}, the library keeps registered memory out of children. */
        ENABLED,
        /** The kernel protects registered memory. */
        UNNEEDED,
        /** The library is too old to say. */
        UNKNOWN
    }

    private static final String UNAVAILABLE = "RDMA is unavailable, because ";
    private static final String NO_DEVICE = "this machine has no RDMA device. 'rdma link show' lists them; a card also"
            + " needs its provider (ibverbs-providers), and a container needs /dev/infiniband.";

    private Verbs() {}

    /** Empty if there is a device to open; otherwise "RDMA is unavailable, because ..." with the fix. Never throws. */
    public static Optional<String> unavailableReason() {
        try {
            return Library.VERBS
                    .problem()
                    .or(() -> deviceNames().isEmpty() ? Optional.of(NO_DEVICE) : Optional.empty())
                    .map(cause -> UNAVAILABLE + cause);
        } catch (VerbsException e) {
            return Optional.of(UNAVAILABLE + e.getMessage());
        }
    }

    /** The devices present now; none if the library or the kernel's support is missing. */
    public static List<String> deviceNames() {
        List<String> names = new ArrayList<>();
        forEachDevice(device -> names.add(IbvDevice.NAME.string(device)));
        return List.copyOf(names);
    }

    /**
     * Opens a device. Each call gives a context of its own, so users in one JVM share neither events nor failures.
     *
     * @throws VerbsException with {@link Errno#ENODEV} if there is no such device
     */
    public static Device open(String name) {
        List<Long> contexts = new ArrayList<>();
        forEachDevice(device -> {
            if (IbvDevice.NAME.string(device).equals(name)) {
                contexts.add(Calls.check(
                        Function.IBV_OPEN_DEVICE, " of " + name, Calls.attempt(Function.IBV_OPEN_DEVICE, device)));
            }
        });
        if (contexts.isEmpty()) {
            throw new VerbsException(
                    "ibv_open_device",
                    Errno.ENODEV,
                    unavailableReason()
                            .orElseGet(() ->
                                    "There is no RDMA device named " + name + ". Choose from " + deviceNames() + "."));
        }
        return new Device(contexts.getFirst());
    }

    /** The size of a page, which is the unit in which memory is locked. */
    public static int pageBytes() {
        return (int) Calls.call(Function.GETPAGESIZE);
    }

    /** Whether this process may fork while it has registered memory. */
    public static ForkSafety forkSafety() {
        Function.Result result = Calls.attempt(Function.IBV_IS_FORK_INITIALIZED);
        return result.failed() ? ForkSafety.UNKNOWN : Calls.decode(ForkSafety.values(), (int) result.value());
    }

    static void require(Library library, Function function) {
        library.problem().ifPresent(cause -> {
            throw new VerbsException(function.symbol(), Errno.ENOSYS, UNAVAILABLE + cause);
        });
    }

    private static void forEachDevice(LongConsumer action) {
        Function.Result result = Calls.attempt(Function.IBV_GET_DEVICE_LIST, 0);
        if (Calls.failedWith(result, Errno.ENOSYS)) {
            return;
        }
        long list = Calls.check(Function.IBV_GET_DEVICE_LIST, "", result);
        try {
            for (long entry = list; Memory.getLong(entry) != 0; entry += Long.BYTES) {
                action.accept(Memory.getLong(entry));
            }
        } finally {
            Calls.call(Function.IBV_FREE_DEVICE_LIST, list);
        }
    }
}
