package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.transport.Route;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A pair of addresses, as one end sees it. Open {@code local().port().device()}.
 *
 * @param offerIndex the place of the listener's address in its offer
 */
public record AddressPair(Candidate local, RdmaAddress remote, Reachability basis, int offerIndex) {

    /** What the client sends, for the listener's {@link Candidates#accept}. */
    public byte[] answer() {
        ByteBuffer out = ByteBuffer.allocate(1 + RdmaAddress.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        local.address().write(out.put((byte) offerIndex));
        return out.array();
    }

    /** Whether the ends must join through the connection manager, from {@code local().gid()} to {@code remote()}'s. */
    public boolean isIwarp() {
        return local.port().iwarp();
    }

    /** The smaller of the two ends', so the same at both. */
    public int mtuBytes() {
        return Math.min(local.address().mtuBytes(), remote.mtuBytes());
    }

    /** The same pair, with an MTU of at most this. */
    public AddressPair withMtu(int bytes) {
        RdmaAddress lowered = local.address().withMtu(Math.min(bytes, mtuBytes()));
        return new AddressPair(
                new Candidate(local.port(), local.gid(), local.interfaceName(), lowered), remote, basis, offerIndex);
    }

    /** As the handshake compares it with others. */
    public Route asRoute() {
        RdmaAddress.Placement here = local.address().placement();
        InetAddress ip = remote.network().address();
        return new Route(
                local + " to " + remote,
                here.port(),
                remote.placement().port(),
                Math.max(here.members(), remote.placement().members()),
                ip.isLinkLocalAddress() || ip.isLoopbackAddress() ? null : ip,
                isIwarp() ? 0 : mtuBytes());
    }

    /** How many of its two ports are far from their loops. A pair that may not work at all counts as worse than any. */
    int distance() {
        return !basis.isSure()
                ? Integer.MAX_VALUE
                : (local.address().placement().isFar() ? 1 : 0)
                        + (remote.placement().isFar() ? 1 : 0);
    }

    /** Completes the path with the settings and with what the two queue pairs agreed. */
    public QueuePairRoute route(
            RouteSettings settings,
            RetryPolicy retry,
            Fabric.Priority portDefault,
            long remoteEnhancements,
            int remoteQueuePair,
            int localSequence,
            int remoteSequence,
            int initiatorDepth,
            int responderDepth) {
        boolean global = remote.kind() != RdmaAddress.Kind.INFINIBAND
                || remote.grhRequired()
                || local.address().grhRequired();
        return new QueuePairRoute(
                global,
                local.gid().index(),
                remote.gid(),
                remote.lid(),
                Math.max(0, local.port().partitionKeys().indexOf(local.address().partitionKey())),
                remoteQueuePair,
                mtuBytes(),
                localSequence,
                remoteSequence,
                initiatorDepth,
                responderDepth,
                settings.hopLimit(),
                settings.trafficClass().orElse(portDefault.trafficClass()),
                settings.serviceLevel().orElse(settings.trafficClass().isPresent() ? 0 : portDefault.serviceLevel()),
                retry.ackTimeout(),
                retry.retries(),
                remoteEnhancements);
    }

    /** A clause that says what was chosen and why, as for a path that turns out to be silent. */
    @Override
    public String toString() {
        return local + " to " + remote + ", chosen because " + basis;
    }
}
