package io.farwire.sim;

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
        int retries) {

    static ConnectionState of(SimHost from, QueuePairRoute route) {
        SimHost host = from.sim.network.find(other -> from.profile().isRoce()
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
                route.retries());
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
                && sender.expect(back.mtuBytes == mtuBytes, "disagrees with its peer about the MTU");
        return agreed ? peer : null;
    }

    long ackTimeoutNanos() {
        return 4096L << ackTimeout;
    }
}
