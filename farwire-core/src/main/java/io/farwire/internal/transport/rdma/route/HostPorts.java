package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Fabric.IpAddress;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/**
 * A machine's RDMA ports and IP addresses, at one moment.
 *
 * @param whyUnavailable why there is no device at all, with the fix
 */
public record HostPorts(
        Optional<String> whyUnavailable, List<Port> ports, List<IpAddress> addresses, Fabric.Topology topology) {
    public HostPorts {
        ports = List.copyOf(ports);
        addresses = List.copyOf(addresses);
    }

    /** Looks at this machine. It is slow: prefer a worker. */
    public static HostPorts of(Fabric fabric) {
        List<Port> ports = fabric.ports();
        return ports.isEmpty()
                ? new HostPorts(fabric.whyUnavailable(), ports, List.of(), Fabric.Topology.UNKNOWN)
                : new HostPorts(Optional.empty(), ports, fabric.addresses(ports), fabric.topology(ports));
    }

    /** The GID's address with its interface's prefix length; alone in its network if no interface has it. */
    IpAddress addressOf(Gid gid) {
        InetAddress address = gid.address();
        IpAddress alone = new IpAddress("", IpNetwork.of(address), Optional.empty());
        IpAddress found = addresses.stream()
                .filter(ip -> ip.network().address().equals(address))
                .findFirst()
                .orElse(alone);
        String name = gid.interfaceName().isEmpty() ? found.interfaceName() : gid.interfaceName();
        return new IpAddress(name, new IpNetwork(address, found.network().prefixLength()), Optional.empty());
    }

    /** A port's table also has the addresses of other network namespaces. */
    boolean hasInterfaceWith(InetAddress address) {
        return addresses.stream().anyMatch(ip -> ip.network().address().equals(address));
    }

    /** The IP addresses that run over the InfiniBand port with this GID. */
    List<IpAddress> addressesOver(Gid gid) {
        long guid = RdmaAddress.guid(gid.address());
        return addresses.stream()
                .filter(ip -> ip.ipoib().filter(over -> over.portGuid() == guid).isPresent())
                .toList();
    }
}
