package io.farwire.verbs.internal;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Counts the open channels of librdmacm, and gives back its devices after the last. The library opens each device that an
 * id uses, and has no call to close it. But once the library is unloaded nothing refers to those contexts, so they can
 * be closed from here, and the next channel loads it afresh.
 */
public final class CmUsers {
    public static final CmUsers INSTANCE = new CmUsers();

    /** A literal is one object for all class loaders, whose copies of this class must not both close a context. */
    private static final Object PROCESS_LOCK = "io.farwire.verbs: librdmacm";

    /** Where the library looks for ibacm when it resolves a route. */
    private static final List<Path> IBACM = List.of(Path.of("/run/ibacm.sock"), Path.of("/run/ibacm.port"));

    private int channels;

    /** Its socket to ibacm cannot be closed from here, and each fresh load would open another. */
    private volatile boolean mayHaveIbacmSocket;

    private CmUsers() {}

    /** Keeps the library loaded until {@link #leave()}, if it can be loaded. */
    public void enter() {
        synchronized (PROCESS_LOCK) {
            channels++;
            var _ = Library.CM.problem();
        }
    }

    public void onResolvingRoute() {
        if (IBACM.stream().anyMatch(Files::exists)) {
            mayHaveIbacmSocket = true;
        }
    }

    public void leave() {
        synchronized (PROCESS_LOCK) {
            if (--channels == 0 && !mayHaveIbacmSocket) {
                closeDevices();
            }
        }
    }

    /** The list is asked for now, because the library does close the context of a device that has been removed. */
    private static void closeDevices() {
        if (Function.RDMA_GET_DEVICES.address() == 0 || Function.DLOPEN.address() == 0) {
            return;
        }
        Function.Result list = Function.RDMA_GET_DEVICES.call(0);
        if (list.failed()) {
            return;
        }
        List<Long> contexts = new ArrayList<>();
        for (long entry = list.value(); Memory.getLong(entry) != 0; entry += Long.BYTES) {
            contexts.add(Memory.getLong(entry));
        }
        Function.RDMA_FREE_DEVICES.call(list.value());
        if (Library.CM.unload()) {
            contexts.forEach(Function.IBV_CLOSE_DEVICE::call);
        }
    }
}
