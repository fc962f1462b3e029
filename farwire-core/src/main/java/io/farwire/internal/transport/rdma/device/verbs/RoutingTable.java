package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.Gid;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The kernel's routes through a gateway, from /proc. For IPv4 that shows only the main table. */
final class RoutingTable {
    private static final int UP_THROUGH_GATEWAY = 0x1 | 0x2;

    private RoutingTable() {}

    /** The networks that each interface leads to. */
    static Map<String, List<IpNetwork>> read(Path root) {
        Map<String, List<IpNetwork>> routes = new HashMap<>();
        // Interface, destination, gateway, flags, three counts, mask. Its addresses are native integers.
        rows(root.resolve("proc/net/route"))
                .skip(1)
                .filter(row -> isRouted(row[3]))
                .forEach(row -> {
                    byte[] address = ByteBuffer.allocate(Integer.BYTES)
                            .order(ByteOrder.nativeOrder())
                            .putInt(HexFormat.fromHexDigits(row[1]))
                            .array();
                    add(routes, row[0], address, Integer.bitCount(HexFormat.fromHexDigits(row[7])));
                });
        // Destination, prefix length, source and its length, gateway, three counts, flags, interface.
        rows(root.resolve("proc/net/ipv6_route"))
                .filter(row -> isRouted(row[8]))
                .forEach(row -> add(routes, row[9], HexFormat.of().parseHex(row[0]), HexFormat.fromHexDigits(row[1])));
        return routes;
    }

    private static Stream<String[]> rows(Path file) {
        return HostFiles.read(file).lines().map(line -> line.strip().split("\\s+", -1));
    }

    private static boolean isRouted(String flags) {
        return (HexFormat.fromHexDigits(flags) & UP_THROUGH_GATEWAY) == UP_THROUGH_GATEWAY;
    }

    private static void add(
            Map<String, List<IpNetwork>> routes, String interfaceName, byte[] address, int prefixLength) {
        InetAddress destination = Gid.addressOf(address);
        // The JDK takes an IPv4-mapped destination for an IPv4 address.
        if (destination.getAddress().length == address.length) {
            routes.computeIfAbsent(interfaceName, _ -> new ArrayList<>()).add(new IpNetwork(destination, prefixLength));
        }
    }
}
