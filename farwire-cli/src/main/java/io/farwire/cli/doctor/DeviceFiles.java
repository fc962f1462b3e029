package io.farwire.cli.doctor;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The RDMA devices as the kernel lists them, whether or not the library can open them.
 *
 * @param missing the files that those devices need, and that are not there
 * @param denied those that this user may not read and write
 */
record DeviceFiles(List<String> devices, List<String> missing, List<String> denied) {
    static final String CONNECTION_MANAGER = "/dev/infiniband/rdma_cm";

    static DeviceFiles read(KernelFiles files) {
        List<String> devices = files.list("/sys/class/infiniband");
        List<String> needed = new ArrayList<>();
        for (String name : files.list("/sys/class/infiniband_verbs")) {
            if (name.startsWith("uverbs")) {
                needed.add("/dev/infiniband/" + name);
            }
        }
        if (!devices.isEmpty()) {
            needed.add(CONNECTION_MANAGER);
        }
        List<String> missing = new ArrayList<>();
        List<String> denied = new ArrayList<>();
        for (String name : needed) {
            Path file = files.resolve(name);
            if (Files.notExists(file)) {
                missing.add(name);
            } else if (!Files.isReadable(file) || !Files.isWritable(file)) {
                denied.add(name);
            }
        }
        return new DeviceFiles(devices, missing, denied);
    }
}
