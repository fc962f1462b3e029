package io.farwire.internal.transport.rdma.route;

import io.farwire.Settings;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Describes a machine as Linux would. Each device's interface is named after it, as "mlx5_0-if". */
final class Host {
    private final List<Port> ports = new ArrayList<>();
    private final List<Fabric.IpAddress> addresses = new ArrayList<>();
    private final Settings.Builder settings = Settings.builder();
    private final InetAddress tcpAddress;
    private Fabric.Topology topology = Fabric.Topology.UNKNOWN;
    private OptionalInt loopNode = OptionalInt.empty();

    private Host(InetAddress tcpAddress) {
        this.tcpAddress = tcpAddress;
    }

    /** A host whose TCP socket has this local address. */
    static Host at(String tcpAddress) {
        return new Host(InetAddress.ofLiteral(tcpAddress));
    }

    Host set(String name, String value) {
        settings.set(name, value);
        return this;
    }

    /** As on ConnectX: every address twice, RoCE v1 first. */
    Host roce(String device, String... networks) {
        return ethernet(device, List.of(Gid.Type.ROCE_V1, Gid.Type.ROCE_V2), networks);
    }

    Host roceV1(String device, String... networks) {
        return ethernet(device, List.of(Gid.Type.ROCE_V1), networks);
    }

    Host roceWithOldLibrary(String device, String... networks) {
        return ethernet(device, List.of(Gid.Type.UNKNOWN, Gid.Type.UNKNOWN), networks);
    }

    Host iwarp(String device, String... networks) {
        return ethernet(device, List.of(Gid.Type.INFINIBAND), networks);
    }

    Host down(String device) {
        return with(new Port(
                device,
                1,
                Port.State.DOWN,
                Port.LinkLayer.ETHERNET,
                false,
                0,
                1024,
                1,
                false,
                List.of(),
                List.of(Port.DEFAULT_PARTITION)));
    }

    /** A port with no LID is still waiting for its subnet manager. */
    Host infiniband(String device, int lid, String gid, String... ipoibNetworks) {
        InetAddress address = InetAddress.ofLiteral(gid);
        for (String network : ipoibNetworks) {
            Optional<Fabric.Ipoib> over =
                    Optional.of(new Fabric.Ipoib(RdmaAddress.guid(address), Port.DEFAULT_PARTITION));
            addresses.add(new Fabric.IpAddress(device + "-if", IpNetwork.parse(network), over));
        }
        Port.State state = lid == 0 ? Port.State.INITIALIZING : Port.State.ACTIVE;
        List<Gid> gids = List.of(new Gid(0, Gid.Type.INFINIBAND, address, ""));
        return with(new Port(
                device,
                1,
                state,
                Port.LinkLayer.INFINIBAND,
                false,
                lid,
                4096,
                1,
                false,
                gids,
                List.of(Port.DEFAULT_PARTITION)));
    }

    /** Takes what a made-up /sys and /proc say. */
    Host withTopology(Function<List<Port>, Fabric.Topology> reader, int nodeOfLoop) {
        topology = reader.apply(ports);
        loopNode = OptionalInt.of(nodeOfLoop);
        return this;
    }

    Host with(Port port) {
        ports.add(port);
        return this;
    }

    Host withoutInterfaceAddress(String address) {
        addresses.removeIf(ip -> ip.network().address().equals(InetAddress.ofLiteral(address)));
        return this;
    }

    Config config() {
        return (Config) settings.build();
    }

    Candidates candidates() {
        return Candidates.of(
                new HostPorts(Optional.empty(), ports, addresses, topology), config().route(), tcpAddress, loopNode);
    }

    private Host ethernet(String device, List<Gid.Type> types, String... networks) {
        boolean iwarp = types.contains(Gid.Type.INFINIBAND);
        List<Gid> gids = new ArrayList<>();
        for (String text : networks) {
            IpNetwork network = IpNetwork.parse(text);
            addresses.add(new Fabric.IpAddress(device + "-if", network, Optional.empty()));
            for (Gid.Type type : types) {
                String known = type == Gid.Type.UNKNOWN ? "" : device + "-if";
                gids.add(new Gid(iwarp ? 0 : gids.size(), type, network.address(), known));
            }
        }
        return with(new Port(
                device,
                1,
                Port.State.ACTIVE,
                Port.LinkLayer.ETHERNET,
                iwarp,
                0,
                4096,
                1,
                false,
                gids,
                List.of(Port.DEFAULT_PARTITION)));
    }
}
