package io.farwire.nio.internal.upgrade;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Whether the connection manager's ports can serve as upgrade listeners on this host. */
final class RdmaAvailability {
    private static final Path DEVICES = Path.of("/sys/class/infiniband");

    private RdmaAvailability() {}

    /**
     * Why they cannot, or null. iWARP's ports are TCP's own: an upgrade listener would take the program's port, and a connect to one would
     * send bytes to a plain server.
     */
    static @Nullable String whyUnavailable() {
        boolean any = false;
        try (DirectoryStream<Path> devices = Files.newDirectoryStream(DEVICES)) {
            for (Path device : devices) {
                if (Files.readString(device.resolve("node_type")).contains("RNIC")) {
                    return "This host has an iWARP device, which shares its ports with TCP.";
                }
                any = true;
            }
        } catch (IOException _) {
            any = false;
        }
        return any ? null : "This host has no RDMA device.";
    }
}
