package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.verbs.Errno;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A machine's RDMA ports and IP addresses, at one moment.
 *
 * @param whyUnavailable why there is no device at all, with the fix
 */
public record HostPorts(
        Optional<String> whyUnavailable, List<Port> ports, List<IpAddress> addresses, Fabric.Topology topology) {
    /** An IPoIB hardware address is 20 bytes, written with colons, of which the last eight are the port's GUID. */
    private static final int IPOIB_TEXT_LENGTH = 20 * 3 - 1;

    /**
     * An address of a network interface.
     *
     * @param network the address with its prefix length
     * @param portGuid for IP over InfiniBand, the low half of the GID of the port beneath
     */
    public record IpAddress(String interfaceName, IpNetwork network, OptionalLong portGuid) {}

    public HostPorts {
        ports = List.copyOf(ports);
        addresses = List.copyOf(addresses);
    }

    /** Looks at this machine. It is slow: prefer a worker. */
    public static HostPorts of(Fabric fabric) {
        List<Port> ports = fabric.ports();
        return ports.isEmpty()
                ? new HostPorts(fabric.whyUnavailable(), ports, List.of(), Fabric.Topology.UNKNOWN)
                : new HostPorts(Optional.empty(), ports, ipAddresses(ports), fabric.topology(ports));
    }

    /** The GID's address with its interface's prefix length; alone in its network if no interface has it. */
    IpAddress addressOf(Gid gid) {
        InetAddress address = gid.address();
        IpAddress alone = new IpAddress("", IpNetwork.of(address), OptionalLong.empty());
        IpAddress found = addresses.stream()
                .filter(ip -> ip.network.address().equals(address))
                .findFirst()
                .orElse(alone);
        String name = gid.interfaceName().isEmpty() ? found.interfaceName : gid.interfaceName();
        return new IpAddress(name, new IpNetwork(address, found.network.prefixLength()), OptionalLong.empty());
    }

    /** The IP addresses that run over the InfiniBand port with this GID. */
    List<IpAddress> addressesOver(Gid gid) {
        OptionalLong guid = OptionalLong.of(RdmaAddress.guid(gid.address()));
        return addresses.stream().filter(ip -> ip.portGuid.equals(guid)).toList();
    }

    private static List<IpAddress> ipAddresses(List<Port> ports) {
        boolean infiniband = ports.stream().anyMatch(port -> port.linkLayer() == Port.LinkLayer.INFINIBAND);
        List<IpAddress> found = new ArrayList<>();
        for (NetworkInterface each : interfaces()) {
            OptionalLong guid = infiniband ? portGuid(each.getName()) : OptionalLong.empty();
            for (InterfaceAddress address : each.getInterfaceAddresses()) {
                InetAddress unscoped = Gid.addressOf(address.getAddress().getAddress());
                int prefix = Math.clamp(
                        address.getNetworkPrefixLength(),
                        0,
                        IpNetwork.of(unscoped).prefixLength());
                found.add(new IpAddress(each.getName(), new IpNetwork(unscoped, prefix), guid));
            }
        }
        return found;
    }

    private static List<NetworkInterface> interfaces() {
        try {
            return NetworkInterface.networkInterfaces().toList();
        } catch (SocketException noneConfigured) {
            // With no addresses it would seem that the peer is on another network.
            if (String.valueOf(noneConfigured.getMessage()).contains("Too many open files")) {
                throw new DeviceException(
                        Errno.EMFILE,
                        "Could not list the network interfaces: too many open files. Raise 'ulimit -n'.",
                        noneConfigured);
            }
            return List.of();
        }
    }

    /** The JDK cuts hardware addresses to six bytes, so this asks sysfs. */
    private static OptionalLong portGuid(String interfaceName) {
        try {
            String text = Files.readString(Path.of("/sys/class/net", interfaceName, "address"))
                    .strip();
            if (text.length() != IPOIB_TEXT_LENGTH) {
                return OptionalLong.empty();
            }
            String digits = text.replace(":", "");
            return OptionalLong.of(HexFormat.fromHexDigitsToLong(digits, digits.length() - 16, digits.length()));
        } catch (IOException gone) {
            return OptionalLong.empty();
        }
    }
}
