package io.farwire.internal.transport.rdma.route;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import io.farwire.Fallback.Reason;
import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.device.Port;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The RDMA addresses that one end of one connection could use. The package's description shows the exchange. */
public final class Candidates {
    /** The longest offer, which leaves space in a note for what the transport adds. */
    public static final int MAX_OFFER_BYTES = Upgrade.MAX_NOTE_BYTES - 100;

    private static final int MAX_OFFERED = (MAX_OFFER_BYTES - 1) / RdmaAddress.BYTES;
    private static final int MAX_NAMED = 2;

    private final Optional<String> whyUnavailable;
    private final List<Candidate> usable;
    private final List<RejectedPort> passedOver;
    private final Map<String, List<IpNetwork>> routes;

    private Candidates(
            Optional<String> whyUnavailable,
            List<Candidate> usable,
            List<RejectedPort> passedOver,
            Map<String, List<IpNetwork>> routes) {
        this.routes = routes;
        this.whyUnavailable = whyUnavailable;
        this.usable = List.copyOf(usable);
        this.passedOver = List.copyOf(passedOver);
    }

    /** Ranks a machine's addresses for a connection whose TCP socket has the local address {@code tcpAddress}. */
    public static Candidates of(
            HostPorts machine, RouteSettings settings, InetAddress tcpAddress, OptionalInt loopNode) {
        List<Candidate> usable = new ArrayList<>();
        List<RejectedPort> passedOver = new ArrayList<>();
        for (Port port : machine.ports()) {
            try {
                usable.addAll(new PortFilter(machine, settings, tcpAddress, loopNode, port).candidates());
            } catch (NoRoute why) {
                passedOver.add(new RejectedPort(port, why.reason(), why.getMessage()));
            }
        }
        usable.sort(preference(settings));
        return new Candidates(
                machine.whyUnavailable(), usable, passedOver, machine.topology().routes());
    }

    /** Best first. */
    public List<Candidate> usable() {
        return usable;
    }

    /** Every port that has no usable address. */
    public List<RejectedPort> passedOver() {
        return passedOver;
    }

    /** The best address, if there is any. */
    public Candidate best() throws NoRoute {
        requireAny();
        return usable.getFirst();
    }

    /** The listener's short list: a count, then that many addresses. */
    public byte[] offer() throws NoRoute {
        requireAny();
        List<Candidate> offered = offered();
        ByteBuffer out = ByteBuffer.allocate(1 + offered.size() * RdmaAddress.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) offered.size());
        offered.forEach(candidate -> candidate.address().write(out));
        return out.array();
    }

    /**
     * Every pair that may work, best first, given the listener's offer in a little-endian buffer.
     *
     * @throws ProtocolViolation or {@link java.nio.BufferUnderflowException} if the offer is malformed
     */
    public List<AddressPair> pairs(ByteBuffer offer) throws NoRoute {
        int count = Byte.toUnsignedInt(offer.get());
        if (count == 0 || count > MAX_OFFERED) {
            throw new ProtocolViolation("an offer of " + count + " RDMA addresses");
        }
        List<RdmaAddress> theirs =
                Stream.generate(() -> RdmaAddress.read(offer)).limit(count).toList();
        requireAny();
        List<AddressPair> paths = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            for (Candidate local : usable) {
                path(local, theirs.get(i), i, hasRoute(local, theirs.get(i))).ifPresent(paths::add);
            }
        }
        if (paths.isEmpty()) {
            throw nothingInCommon(theirs);
        }
        // Ties go to the first found, which follows the listener's ranking and then the client's.
        paths.sort(comparingInt(AddressPair::distance).thenComparing(AddressPair::basis));
        return paths;
    }

    private boolean hasRoute(Candidate from, RdmaAddress to) {
        return routes.getOrDefault(from.interfaceName(), List.of()).stream()
                .anyMatch(network -> network.contains(to.gid()));
    }

    /**
     * The listener's side of the pair that the client chose, given {@link AddressPair#answer()} in a little-endian buffer.
     *
     * @throws ProtocolViolation or {@link java.nio.BufferUnderflowException} if the answer is malformed
     */
    public AddressPair accept(ByteBuffer answer) {
        int index = Byte.toUnsignedInt(answer.get());
        RdmaAddress remote = RdmaAddress.read(answer);
        List<Candidate> offered = offered();
        if (index >= offered.size()) {
            throw new ProtocolViolation("a choice of RDMA address " + index + " out of " + offered.size());
        }
        // Whether there is a route is for the client to know, and for the probe to show.
        return path(offered.get(index), remote, index, true)
                .orElseThrow(() -> new ProtocolViolation("a choice of RDMA addresses that cannot reach each other"));
    }

    private static Optional<AddressPair> path(Candidate local, RdmaAddress remote, int offerIndex, boolean hasRoute) {
        return Reachability.of(local.address(), remote, hasRoute)
                .map(basis -> new AddressPair(local, remote, basis, offerIndex));
    }

    private static Comparator<Candidate> preference(RouteSettings settings) {
        return comparing((Candidate each) -> !each.address().carriesTcp())
                .thenComparing(each -> each.address().isLinkLocal())
                .thenComparingInt(each -> PortFilter.indexOfNetwork(
                        settings.networks(), each.address().network()))
                .thenComparingInt(each -> settings.interfaces().indexOf(each.interfaceName()))
                .thenComparing(each -> each.address().kind())
                .thenComparing(each -> !each.address().isFullMember())
                .thenComparing(each -> each.address().network().address() instanceof Inet6Address)
                .thenComparing(each -> each.port().device())
                .thenComparingInt(each -> each.port().number())
                // Where the library cannot tell: the kernel lists an address as RoCE v1 first, and then as v2.
                .thenComparingInt(each -> each.address().kind() == RdmaAddress.Kind.ROCE
                        ? -each.gid().index()
                        : each.gid().index());
    }

    /** When not all fit, ports take turns, so that one with many addresses does not crowd out the others. */
    private List<Candidate> offered() {
        Map<String, Integer> turnsTaken = new HashMap<>();
        Map<Candidate, Integer> turn = new HashMap<>();
        for (Candidate each : usable) {
            turn.put(each, turnsTaken.merge(Candidate.name(each.port()), 1, Integer::sum));
        }
        return usable.stream()
                .sorted(comparingInt(each -> turn.getOrDefault(each, 0)))
                .limit(MAX_OFFERED)
                .sorted(comparingInt(usable::indexOf))
                .toList();
    }

    private void requireAny() throws NoRoute {
        if (!usable.isEmpty()) {
            return;
        }
        if (passedOver.isEmpty()) {
            throw new NoRoute(
                    Reason.NO_DEVICE,
                    whyUnavailable.orElse("No RDMA device has a port. Check its driver with 'rdma link'."));
        }
        // A port that the settings allow says more than those that they rule out.
        List<RejectedPort> down = passedOver.stream()
                .filter(port -> port.reason() == Reason.PORT_DOWN)
                .toList();
        List<RejectedPort> telling = down.isEmpty() ? passedOver : down;
        String details =
                telling.stream().limit(MAX_NAMED).map(RejectedPort::detail).collect(joining(" "));
        String more =
                passedOver.size() > Math.min(MAX_NAMED, telling.size()) ? " 'farwire doctor' lists every port." : "";
        throw new NoRoute(telling.getFirst().reason(), details + more);
    }

    private NoRoute nothingInCommon(List<RdmaAddress> theirs) {
        List<RdmaAddress> ours = usable.stream().map(Candidate::address).toList();
        boolean sameKind = ours.stream()
                .anyMatch(one -> theirs.stream().anyMatch(other -> one.kind().talksTo(other.kind())));
        String fix;
        if (!sameKind) {
            fix = "These kinds cannot talk to each other: give both ends the same kind of card and GID.";
        } else if (ours.getFirst().kind() == RdmaAddress.Kind.INFINIBAND) {
            boolean samePartition =
                    ours.stream().anyMatch(one -> theirs.stream().anyMatch(one::sharesPartitionWith));
            fix = samePartition
                    ? "Cable both ports to one subnet."
                    : "Put both ports in one partition, and at least one of them as a full member.";
        } else {
            fix = "Connect to an address of the listener's card, or if the fabric is routed, add a route or set"
                    + " rdma.networks to a network that covers both ends.";
        }
        return new NoRoute(
                Reason.NO_COMMON_NETWORK,
                "The ends have no RDMA network in common: the client has " + brief(ours) + ", and the listener has "
                        + brief(theirs) + ". " + fix);
    }

    private static String brief(List<RdmaAddress> addresses) {
        String named = addresses.stream().limit(MAX_NAMED).map(String::valueOf).collect(joining(", "));
        return addresses.size() > MAX_NAMED ? named + " and " + (addresses.size() - MAX_NAMED) + " more" : named;
    }
}
