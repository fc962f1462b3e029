package io.farwire.internal.transport.rdma.route;

import java.util.Optional;

/** The grounds for believing that two addresses reach each other, best first. */
public enum Reachability {
    TCP_ADDRESSES("these are the addresses of the TCP connection"),
    COMMON_NETWORK("the two addresses are on a common network"),
    INFINIBAND_SUBNET("the two ports have the same InfiniBand subnet prefix"),
    LINK_LOCAL("the ends share no network, which leaves link-local addresses; if the fabric is routed, set"
            + " rdma.networks to a network that covers both ends");

    private final String clause;

    Reachability(String clause) {
        this.clause = clause;
    }

    static Optional<Reachability> of(RdmaAddress one, RdmaAddress other) {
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
        return infiniband ? Optional.of(INFINIBAND_SUBNET) : Optional.empty();
    }

    /** A clause to follow "because". */
    @Override
    public String toString() {
        return clause;
    }
}
