package io.farwire.internal.transport.rdma.route;

import static io.farwire.Fallback.Reason.DISABLED;
import static io.farwire.Fallback.Reason.PORT_DOWN;
import static java.util.stream.Collectors.joining;

import io.farwire.Fallback;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.route.RdmaAddress.Kind;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Predicate;

/** Finds what one port has to offer under the settings, or why it has nothing. */
record PortFilter(HostPorts machine, RouteSettings settings, InetAddress tcpAddress, OptionalInt loopNode, Port port) {
    /** A queue pair names its GID in one byte, though a table may be longer. */
    private static final int MAX_GID_INDEX = 255;

    /** At least one. */
    List<Candidate> candidates() throws NoRoute {
        requireAllowed();
        requireReady();
        List<Candidate> found = isInfiniband() ? infinibandCandidates() : ethernetCandidates();
        if (isInfiniband() && partitionKeys().isEmpty()) {
            throw passOver(PORT_DOWN, "is in no partition. Add it to one in the subnet manager.");
        }
        if (found.isEmpty()) {
            throw passOver(
                    PORT_DOWN,
                    "has no usable address. Give its network interface an IP address, or in a container move that"
                            + " interface into the container.");
        }
        if (!port.iwarp() && settings.gidIndex().isPresent()) {
            int index = settings.gidIndex().orElseThrow();
            found = keep(found, settings.describeGidIndex(), each -> each.gid().index() == index);
        }
        if (isInfiniband() && settings.partitionKey().isPresent()) {
            int wanted = RdmaAddress.partition(settings.partitionKey().orElseThrow());
            found = keep(
                    found,
                    settings.describePartitionKey(),
                    each -> RdmaAddress.partition(each.address().partitionKey()) == wanted);
        }
        List<String> interfaces = settings.interfaces();
        if (!interfaces.isEmpty()) {
            found = keep(found, settings.describeInterfaces(), each -> interfaces.contains(each.interfaceName()));
        }
        List<IpNetwork> networks = settings.networks();
        if (!networks.isEmpty()) {
            found = keep(
                    found,
                    settings.describeNetworks(),
                    each -> indexOfNetwork(networks, each.address().network()) >= 0);
        }
        return found;
    }

    /** Of the first of {@code networks} that holds the address, or -1. */
    static int indexOfNetwork(List<IpNetwork> networks, IpNetwork address) {
        for (int i = 0; i < networks.size(); i++) {
            if (networks.get(i).contains(address.address())) {
                return i;
            }
        }
        return -1;
    }

    private void requireAllowed() throws NoRoute {
        if (!settings.device().orElse(port.device()).equals(port.device())) {
            throw ruledOut(settings.describeDevice(), "");
        }
        if (settings.port().orElse(port.number()) != port.number()) {
            throw ruledOut(settings.describePort(), "");
        }
    }

    private void requireReady() throws NoRoute {
        if (port.linkLayer() == Port.LinkLayer.OTHER) {
            throw passOver(
                    Fallback.Reason.UNSUPPORTED,
                    "has no reliable connections, as on Amazon's EFA. Farwire needs RoCE, InfiniBand or iWARP, and otherwise uses TCP.");
        }
        if (port.state() == Port.State.DOWN) {
            throw passOver(
                    PORT_DOWN,
                    "is down. Check its cable" + (isInfiniband() ? " and switch." : ", and bring its interface up."));
        }
        if (isInfiniband() && (port.lid() == 0 || port.state() != Port.State.ACTIVE)) {
            throw passOver(
                    PORT_DOWN,
                    (port.lid() == 0 ? "has no LID." : "is not active yet.")
                            + " Start a subnet manager, such as opensm, on the fabric.");
        }
        if (port.state() != Port.State.ACTIVE) {
            throw passOver(PORT_DOWN, "is not active yet. Wait for its link to come up.");
        }
    }

    /** A LID needs no IP address, but one over the port tells which fabric it is on. */
    private List<Candidate> infinibandCandidates() {
        List<Candidate> found = new ArrayList<>();
        for (Gid gid : usableGids()) {
            List<Fabric.IpAddress> over = machine.addressesOver(gid).stream()
                    .filter(ip -> !ip.network().address().isLinkLocalAddress() || carriesTcp(ip.network()))
                    .toList();
            for (int key : partitionKeys()) {
                List<Fabric.IpAddress> within = over.stream()
                        .filter(ip ->
                                RdmaAddress.partition(ip.ipoib().orElseThrow().partitionKey())
                                        == RdmaAddress.partition(key))
                        .toList();
                for (Fabric.IpAddress ip : within.isEmpty() ? List.of(machine.addressOf(gid)) : within) {
                    found.add(candidate(gid, Kind.INFINIBAND, key, ip));
                }
            }
        }
        return found;
    }

    /** One for each partition: that of a full member, where the port has both. */
    private List<Integer> partitionKeys() {
        List<Integer> table = port.partitionKeys();
        return table.stream()
                .filter(key -> RdmaAddress.partition(key) != 0)
                .filter(key -> key > Port.FULL_MEMBER || !table.contains(key | Port.FULL_MEMBER))
                .distinct()
                .toList();
    }

    /** Traffic under another container's address would die with that container, so it serves only where there is no other. */
    private List<Candidate> ethernetCandidates() {
        Predicate<Gid> isOurs = gid -> machine.hasInterfaceWith(gid.address());
        boolean hasOwn = usableGids().stream().anyMatch(gid -> !gid.address().isLinkLocalAddress() && isOurs.test(gid));
        return usableGids().stream()
                .filter(gid -> !hasOwn || isOurs.test(gid))
                // The connection manager would need a zone, which means nothing to the other host.
                .filter(gid -> !(port.iwarp() && gid.address().isLinkLocalAddress()))
                .filter(gid -> !gid.address().isLoopbackAddress() || tcpAddress.isLoopbackAddress())
                .map(gid -> candidate(gid, ethernetKind(gid), Port.DEFAULT_PARTITION, machine.addressOf(gid)))
                .toList();
    }

    private List<Gid> usableGids() {
        return port.gids().stream()
                .filter(gid -> gid.index() <= MAX_GID_INDEX)
                .filter(gid ->
                        !gid.address().isAnyLocalAddress() && !gid.address().isMulticastAddress())
                .toList();
    }

    private Kind ethernetKind(Gid gid) {
        if (port.iwarp()) {
            return Kind.IWARP;
        }
        return switch (gid.type()) {
            case ROCE_V2 -> Kind.ROCE_V2;
            // The kernel has one type for both.
            case ROCE_V1, INFINIBAND -> Kind.ROCE_V1;
            case UNKNOWN -> Kind.ROCE;
        };
    }

    private Candidate candidate(Gid gid, Kind kind, int partitionKey, Fabric.IpAddress ip) {
        int mtu = Math.min(port.mtuBytes(), settings.mtu().orElse(port.mtuBytes()));
        IpNetwork reach = kind.crossesRouters() ? widened(ip.network()) : ip.network();
        RdmaAddress address = new RdmaAddress(
                kind,
                gid.address(),
                port.lid(),
                partitionKey,
                mtu,
                port.grhRequired(),
                reach,
                carriesTcp(reach),
                placement(ip.interfaceName()));
        return new Candidate(port, gid, ip.interfaceName(), address);
    }

    private RdmaAddress.Placement placement(String interfaceName) {
        Integer node = machine.topology().numaNodes().get(port.device());
        return new RdmaAddress.Placement(
                Candidate.name(port).hashCode(),
                Math.min(machine.topology().bondMembers().getOrDefault(interfaceName, 1), RdmaAddress.MOST_MEMBERS),
                node != null && loopNode.isPresent() && node != loopNode.getAsInt());
    }

    /** A configured network is the operator's word that its addresses reach each other, through routers if need be. */
    private IpNetwork widened(IpNetwork own) {
        int prefixLength = settings.networks().stream()
                .filter(network -> network.contains(own.address()))
                .mapToInt(IpNetwork::prefixLength)
                .reduce(own.prefixLength(), Math::min);
        return new IpNetwork(own.address(), prefixLength);
    }

    private boolean carriesTcp(IpNetwork ip) {
        return ip.address().equals(tcpAddress);
    }

    private boolean isInfiniband() {
        return port.linkLayer() == Port.LinkLayer.INFINIBAND;
    }

    private List<Candidate> keep(List<Candidate> all, String setting, Predicate<Candidate> wanted) throws NoRoute {
        List<Candidate> kept = all.stream().filter(wanted).toList();
        if (kept.isEmpty()) {
            String has = all.reversed().stream()
                    .limit(2)
                    .map(Candidate::describeWithinPort)
                    .collect(joining("; ", " (it has ", all.size() > 2 ? "; and more)" : ")"));
            throw ruledOut(setting, has);
        }
        return kept;
    }

    private NoRoute ruledOut(String setting, String remark) {
        return passOver(DISABLED, "is ruled out by " + setting + remark + ". Change that to use it.");
    }

    private NoRoute passOver(Fallback.Reason reason, String predicate) {
        return new NoRoute(reason, Candidate.name(port) + " " + predicate);
    }
}
