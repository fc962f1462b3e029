package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The chosen pair of addresses, as one end sees it. Open {@code local().port().device()}.
 *
 * @param offerIndex the place of the client's address in its offer
 */
public record AddressPair(Candidate local, RdmaAddress remote, Reachability basis, int offerIndex) {

    /** What the server sends, for the client's {@link Candidates#accept}. */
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

    /** Completes the path with the settings and with what the two queue pairs agreed. */
    public QueuePairRoute route(
            RouteSettings settings,
            RetryPolicy retry,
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
                remoteQueuePair,
                mtuBytes(),
                localSequence,
                remoteSequence,
                initiatorDepth,
                responderDepth,
                settings.hopLimit(),
                settings.trafficClass(),
                settings.serviceLevel(),
                retry.ackTimeout(),
                retry.retries());
    }

    /** A clause that says what was chosen and why, as for a path that turns out to be silent. */
    @Override
    public String toString() {
        return local + " to " + remote + ", chosen because " + basis;
    }
}
