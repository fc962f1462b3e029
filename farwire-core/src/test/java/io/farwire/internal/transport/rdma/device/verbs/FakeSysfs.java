package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A made-up /sys and /proc, read by the production code. */
public record FakeSysfs(Path root) {
    public FakeSysfs with(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
        return this;
    }

    public Fabric.Topology topology(List<Port> ports) {
        return new HostFiles(root).topology(ports);
    }
}
