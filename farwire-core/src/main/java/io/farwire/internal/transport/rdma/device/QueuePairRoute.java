package io.farwire.internal.transport.rdma.device;

import java.net.InetAddress;

/**
 * All that a queue pair needs to reach its peer without the connection manager.
 *
 * @param global whether packets carry GIDs: always on Ethernet, and on InfiniBand where the port requires it
 * @param gidIndex of the local GID
 * @param remoteGid as {@link Gid#address()}
 * @param partitionIndex the place of the P_Key in the local port's table
 * @param mtuBytes the same at both ends, and no more than either port's
 * @param localSequence the first packet sequence number that this end sends, of 24 bits
 * @param initiatorDepth no more than the peer's {@code responderDepth}
 * @param ackTimeout a packet is sent again after 4.096 microseconds times two to this power
 * @param retries at most 7; see {@link DeviceInfo#sevenRetriesAreEndless()}
 * @param remoteEnhancements the peer's {@link QueuePair#enhancements()}
 */
public record QueuePairRoute(
        boolean global,
        int gidIndex,
        InetAddress remoteGid,
        int remoteLid,
        int partitionIndex,
        int remoteQueuePair,
        int mtuBytes,
        int localSequence,
        int remoteSequence,
        int initiatorDepth,
        int responderDepth,
        int hopLimit,
        int trafficClass,
        int serviceLevel,
        int ackTimeout,
        int retries,
        long remoteEnhancements) {}
