package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What Linux tells in {@code /proc} and {@code /sys}. A file that cannot be read counts as empty. */
final class HostFiles {
    private final Path root;

    HostFiles(Path root) {
        this.root = root;
    }

    long lockedMemoryLimit() {
        return LockLimit.read(root).lockableBytes().orElse(Fabric.UNLIMITED);
    }

    Map<String, Long> counters(String device, int port) {
        Map<String, Long> counters = new TreeMap<>();
        for (String folder : List.of("counters", "hw_counters")) {
            for (Path file : list(device(device).resolve("ports/" + port).resolve(folder))) {
                number(read(file)).ifPresent(value -> counters.put(nameOf(file), value));
            }
        }
        counters.remove("lifespan"); // A setting that lives among the counters.
        return counters;
    }

    /** An InfiniBand port's P_Keys, by index. A table that cannot be read is taken for that of a fabric without partitions. */
    List<Integer> partitionKeys(String device, int port) {
        Path table = device(device).resolve("ports/" + port + "/pkeys");
        List<Integer> keys = Stream.iterate(0, index -> index + 1)
                .map(index -> read(table.resolve(String.valueOf(index))))
                .takeWhile(text -> !text.isEmpty())
                .map(Integer::decode)
                .toList();
        return keys.isEmpty() ? List.of(Port.DEFAULT_PARTITION) : keys;
    }

    /** The port's own network interface, for a port whose GIDs name none; empty if it has none. */
    String interfaceOf(String device, int port) {
        String parent = read(device(device).resolve("parent"));
        if (!parent.isEmpty()) {
            return parent;
        }
        return list(device(device).resolve("device/net")).stream()
                .filter(folder -> read(folder.resolve("dev_port")).equals(String.valueOf(port - 1)))
                .map(HostFiles::nameOf)
                .findFirst()
                .orElse("");
    }

    /** The network interface with this hardware address; empty if there is none. */
    String interfaceWithAddress(byte[] hardwareAddress) {
        String text = HexFormat.ofDelimiter(":").formatHex(hardwareAddress);
        return list(root.resolve("sys/class/net")).stream()
                .filter(folder -> read(folder.resolve("address")).equals(text))
                .map(HostFiles::nameOf)
                .findFirst()
                .orElse("");
    }

    Fabric.Topology topology(List<Port> ports) {
        Map<String, Integer> numaNodes = new HashMap<>();
        Map<String, Integer> bondMembers = new HashMap<>();
        for (Port port : ports) {
            number(read(device(port.device()).resolve("device/numa_node")))
                    .filter(node -> node >= 0)
                    .ifPresent(node -> numaNodes.put(port.device(), node.intValue()));
            port.gids().stream()
                    .map(Gid::interfaceName)
                    .filter(name -> !name.isEmpty())
                    .forEach(name -> bondMembers.computeIfAbsent(name, this::bondMembers));
        }
        return new Fabric.Topology(numaNodes, bondMembers, RoutingTable.read(root));
    }

    /** A VLAN has the members of the bond beneath it. */
    private int bondMembers(String interfaceName) {
        Path own = root.resolve("sys/class/net").resolve(interfaceName);
        return Stream.concat(
                        Stream.of(own),
                        list(own).stream().filter(file -> nameOf(file).startsWith("lower_")))
                .map(folder -> folder.resolve("bonding"))
                .filter(bond -> !read(bond.resolve("mode")).startsWith("active-backup"))
                .mapToInt(bond -> read(bond.resolve("slaves")).split("\\s+", -1).length)
                .max()
                .orElse(1);
    }

    private Path device(String name) {
        return root.resolve("sys/class/infiniband").resolve(name);
    }

    private static Optional<Long> number(String text) {
        try {
            return Optional.of(Long.parseLong(text));
        } catch (NumberFormatException _) {
            return Optional.empty();
        }
    }

    private static String nameOf(Path file) {
        return String.valueOf(file.getFileName());
    }

    static String read(Path file) {
        try {
            return Files.readString(file, StandardCharsets.ISO_8859_1).strip();
        } catch (IOException _) {
            return "";
        }
    }

    private static List<Path> list(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        } catch (IOException | UncheckedIOException _) {
            return List.of();
        }
    }
}
