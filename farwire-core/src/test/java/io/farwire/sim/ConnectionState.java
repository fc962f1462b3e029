package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;

/**
 * What one end of a connection believes about the other.
 *
 * @param host null if no host has the address
 */
record ConnectionState(
        SimHost host,
        int queuePair,
        int mtuBytes,
        int localSequence,
        int remoteSequence,
        int initiatorDepth,
        int responderDepth,
        int ackTimeout,
        int retries,
        int partitionKey) {
    static ConnectionState of(SimHost from, QueuePairRoute route) {
        SimHost host = from.sim.network.find(other -> from.model().isRoce()
                ? other.hasGid(gid -> gid.address().equals(route.remoteGid()))
                : other.number == route.remoteLid());
        return new ConnectionState(
                host,
                route.remoteQueuePair(),
                route.mtuBytes(),
                route.localSequence(),
                route.remoteSequence(),
                route.initiatorDepth(),
                route.responderDepth(),
                route.ackTimeout(),
                route.retries(),
                from.partitionKeys.get(route.partitionIndex()));
    }

    /** The queue pair that takes the sender's packets now, or null if they would be dropped. */
    SimQueuePair peerOf(SimQueuePair sender) {
        return Network.joins(sender.host, host) ? endOf(sender) : null;
    }

    /** The same, were nothing cut. */
    SimQueuePair endOf(SimQueuePair sender) {
        SimQueuePair peer = host == null ? null : host.queuePairs.get(queuePair);
        if (peer == null || peer.state != SimQueuePair.State.READY) {
            return null;
        }
        ConnectionState back = peer.circuit;
        boolean agreed = sender.host.equals(back.host)
                && back.queuePair == sender.number()
                && back.remoteSequence == localSequence
                && sharesPartitionWith(back)
                && sender.expect(back.mtuBytes == mtuBytes, "disagrees with its peer about the MTU");
        return agreed ? peer : null;
    }

    private boolean sharesPartitionWith(ConnectionState other) {
        return ((partitionKey ^ other.partitionKey) & ~Port.FULL_MEMBER) == 0
                && ((partitionKey | other.partitionKey) & Port.FULL_MEMBER) != 0;
    }

    long ackTimeoutNanos(CardModel card) {
        boolean isIgnored = card.has(Quirk.FIXED_ACK_TIMEOUT) || (card.has(Quirk.SHORT_ACK_TIMEOUT) && ackTimeout > 20);
        return 4096L << (isIgnored ? SimCmId.DEFAULT_ACK_TIMEOUT : ackTimeout);
    }
}
