package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.runtime.os.Descriptors;
import io.farwire.internal.runtime.os.Errnos;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric.IpAddress;
import io.farwire.internal.transport.rdma.device.Fabric.Ipoib;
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

/** The addresses of this machine's network interfaces. */
final class HostAddresses {
    /** An IPoIB hardware address is 20 bytes, written with colons, of which the last eight are the port's GUID. */
    private static final int IPOIB_TEXT_LENGTH = 20 * 3 - 1;

    private HostAddresses() {}

    static List<IpAddress> read(List<Port> ports) {
        boolean infiniband = ports.stream().anyMatch(port -> port.linkLayer() == Port.LinkLayer.INFINIBAND);
        List<IpAddress> found = new ArrayList<>();
        for (NetworkInterface each : interfaces()) {
            Optional<Ipoib> ipoib = infiniband ? ipoib(each.getName()) : Optional.empty();
            for (InterfaceAddress address : each.getInterfaceAddresses()) {
                InetAddress unscoped = Gid.addressOf(address.getAddress().getAddress());
                int prefix = Math.clamp(
                        address.getNetworkPrefixLength(),
                        0,
                        IpNetwork.of(unscoped).prefixLength());
                found.add(new IpAddress(each.getName(), new IpNetwork(unscoped, prefix), ipoib));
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
                Errno limit = Descriptors.whichLimit(noneConfigured);
                throw new DeviceException(
                        limit, "Could not list the network interfaces. " + Errnos.advice(limit), noneConfigured);
            }
            return List.of();
        }
    }

    /** The JDK cuts hardware addresses to six bytes, so this asks sysfs. */
    private static Optional<Ipoib> ipoib(String interfaceName) {
        Path folder = Path.of("/sys/class/net", interfaceName);
        try {
            String text = Files.readString(folder.resolve("address")).strip();
            if (text.length() != IPOIB_TEXT_LENGTH) {
                return Optional.empty();
            }
            String digits = text.replace(":", "");
            // A bond of such interfaces has their address, but not their other files.
            Path key = folder.resolve("pkey");
            return Optional.of(new Ipoib(
                    HexFormat.fromHexDigitsToLong(digits, digits.length() - 16, digits.length()),
                    Files.exists(key) ? Integer.decode(Files.readString(key).strip()) : Port.DEFAULT_PARTITION));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }
}
