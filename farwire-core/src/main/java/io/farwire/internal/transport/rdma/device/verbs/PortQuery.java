package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.verbs.Device;
import io.farwire.verbs.GidEntry;
import io.farwire.verbs.PortAttributes;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Describes a device's ports as they are now. */
final class PortQuery {
    private static final int MAC_BYTES = 6;

    private final Device device;
    private final HostFiles files;
    private final Map<Integer, String> interfaceNames = new HashMap<>();

    private PortQuery(Device device, HostFiles files) {
        this.device = device;
        this.files = files;
    }

    static List<Port> of(Device device, HostFiles files) {
        var ports = new PortQuery(device, files);
        return IntStream.rangeClosed(1, device.attributes().ports())
                .mapToObj(ports::describe)
                .toList();
    }

    private Port describe(int number) {
        PortAttributes port = device.port(number);
        Port.LinkLayer linkLayer = !device.hasReliableConnections()
                ? Port.LinkLayer.OTHER
                : port.linkLayer() == PortAttributes.LinkLayer.ETHERNET
                        ? Port.LinkLayer.ETHERNET
                        : Port.LinkLayer.INFINIBAND;
        return new Port(
                device.name(),
                number,
                switch (port.state()) {
                    case ACTIVE, ACTIVE_DEFER -> Port.State.ACTIVE;
                    case ARMED -> Port.State.ARMED;
                    case INIT -> Port.State.INITIALIZING;
                    default -> Port.State.DOWN;
                },
                linkLayer,
                device.isIwarp(),
                port.lid(),
                port.activeMtu(),
                port.maxMessageBytes(),
                port.requiresGid(),
                gids(number),
                linkLayer == Port.LinkLayer.INFINIBAND
                        ? files.partitionKeys(device.name(), number)
                        : List.of(Port.DEFAULT_PARTITION));
    }

    private List<Gid> gids(int port) {
        List<Gid> table =
                device.gids(port).stream().map(entry -> gid(entry, port)).toList();
        if (!device.isIwarp()) {
            return table;
        }
        String known = table.isEmpty()
                ? files.interfaceOf(device.name(), port)
                : table.getFirst().interfaceName();
        // Linux 6.1 names no interface for Soft-iWARP, but an iWARP GID begins with the hardware address.
        String name = known.isEmpty() && !table.isEmpty()
                ? files.interfaceWithAddress(
                        Arrays.copyOf(Gid.bytesOf(table.getFirst().address()), MAC_BYTES))
                : known;
        // Alibaba's driver connects and listens over IPv4 alone.
        return addressesOf(name)
                .filter(address ->
                        address instanceof Inet4Address || !device.provider().equals("erdma"))
                .map(address -> new Gid(0, Gid.Type.INFINIBAND, Gid.addressOf(address.getAddress()), name))
                .toList();
    }

    private Gid gid(GidEntry entry, int port) {
        Gid.Type type = switch (entry.type()) {
            case IB -> Gid.Type.INFINIBAND;
            case ROCE_V1 -> Gid.Type.ROCE_V1;
            case ROCE_V2 -> Gid.Type.ROCE_V2;
            case UNKNOWN -> Gid.Type.UNKNOWN;
        };
        String name =
                interfaceNames.computeIfAbsent(entry.interfaceIndex(), index -> index == 0 ? "" : interfaceName(index));
        InetAddress address = Gid.addressOf(entry.gid().toBytes());
        // The entry of another network namespace has that one's index, which here is some other interface's.
        boolean isOurs = !name.isEmpty()
                && (device.isIwarp()
                        || address.isLinkLocalAddress()
                        || addressesOf(name).anyMatch(address::equals));
        return new Gid(entry.index(), type, address, isOurs ? name : files.interfaceOf(device.name(), port));
    }

    private static String interfaceName(int index) {
        try {
            NetworkInterface found = NetworkInterface.getByIndex(index);
            return found == null ? "" : found.getName();
        } catch (SocketException _) {
            return "";
        }
    }

    private static Stream<InetAddress> addressesOf(String name) {
        try {
            return Stream.ofNullable(NetworkInterface.getByName(name)).flatMap(NetworkInterface::inetAddresses);
        } catch (SocketException _) {
            return Stream.empty();
        }
    }
}
