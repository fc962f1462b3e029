package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.verbs.Device;
import io.farwire.verbs.GidEntry;
import io.farwire.verbs.PortAttributes;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Describes a device's ports as they are now. */
final class PortQuery {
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
        return new Port(
                device.name(),
                number,
                switch (port.state()) {
                    case ACTIVE, ACTIVE_DEFER -> Port.State.ACTIVE;
                    case ARMED -> Port.State.ARMED;
                    case INIT -> Port.State.INITIALIZING;
                    default -> Port.State.DOWN;
                },
                port.linkLayer() == PortAttributes.LinkLayer.ETHERNET
                        ? Port.LinkLayer.ETHERNET
                        : Port.LinkLayer.INFINIBAND,
                device.isIwarp(),
                port.lid(),
                port.activeMtu(),
                port.maxMessageBytes(),
                port.requiresGid(),
                gids(number));
    }

    private List<Gid> gids(int port) {
        List<Gid> table =
                device.gids(port).stream().map(entry -> gid(entry, port)).toList();
        if (!device.isIwarp()) {
            return table;
        }
        String name = table.isEmpty()
                ? files.interfaceOf(device.name(), port)
                : table.getFirst().interfaceName();
        return addressesOf(name)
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
        return new Gid(
                entry.index(),
                type,
                Gid.addressOf(entry.gid().toBytes()),
                name.isEmpty() ? files.interfaceOf(device.name(), port) : name);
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
