package io.farwire.internal.transport.rdma.route;

import java.util.Optional;

/** The grounds for believing that two addresses reach each other, best first. */
public enum Reachability {
    TCP_ADDRESSES("these are the addresses of the TCP connection"),
    COMMON_NETWORK("the two addresses are on a common network"),
    ROUTED("the routing table leads from one address to the other"),
    INFINIBAND_SUBNET("the two ports have the same InfiniBand subnet prefix"),
    LINK_LOCAL(
            "the ends share no network, which leaves link-local addresses; if the fabric is routed, add a route or set"
                    + " rdma.networks to a network that covers both ends");

    private final String clause;

    Reachability(String clause) {
        this.clause = clause;
    }

    /** Whether it is all but certain, so that a nearer card is reason enough to prefer one such pair to another. */
    boolean isSure() {
        return this == TCP_ADDRESSES || this == COMMON_NETWORK;
    }

    /** @param hasRoute whether a router leads from one to the other */
    static Optional<Reachability> of(RdmaAddress one, RdmaAddress other, boolean hasRoute) {
        if (!one.isCompatibleWith(other)) {
            return Optional.empty();
        }
        boolean infiniband = one.kind() == RdmaAddress.Kind.INFINIBAND;
        boolean routed = one.kind().crossesRouters() && other.kind().crossesRouters();
        boolean neighbours = one.sharesNetworkWith(other);
        if (one.carriesTcp() && other.carriesTcp() && (routed || neighbours || infiniband)) {
            return Optional.of(TCP_ADDRESSES);
        }
        if (one.isLinkLocal() || other.isLinkLocal()) {
            return one.isLinkLocal() && other.isLinkLocal() ? Optional.of(LINK_LOCAL) : Optional.empty();
        }
        if (neighbours) {
            return Optional.of(COMMON_NETWORK);
        }
        if (routed && hasRoute) {
            return Optional.of(ROUTED);
        }
        return infiniband ? Optional.of(INFINIBAND_SUBNET) : Optional.empty();
    }

    /** A clause to follow "because". */
    @Override
    public String toString() {
        return clause;
    }
}
