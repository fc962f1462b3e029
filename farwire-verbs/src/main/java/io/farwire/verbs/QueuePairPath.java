package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_MTU_256;

import io.farwire.verbs.internal.VerbsStructs.IbvQpAttr;
import org.jspecify.annotations.Nullable;

/**
 * How {@link QueuePair#connect} reaches its peer. RoCE needs {@link #gid}; InfiniBand needs {@link #lid}, and a GID too
 * across subnets. Each setter checks its value and returns this object, which is for one thread at a time.
 */
public final class QueuePairPath {
    private static final int MAX_24_BITS = 0xff_ffff;

    private final int remoteNumber;
    private final int remotePsn;
    private final int localPsn;
    private @Nullable Gid remoteGid;
    private int localGidIndex;
    private int remoteLid;
    private int partitionIndex;
    private int hopLimit = 64;
    private int trafficClass;
    private int serviceLevel;
    private int mtu = 1024;
    private int initiatorDepth = 1;
    private int responderDepth = 1;
    private int ackTimeout = 14;
    private int retries = 6;
    private int rnrRetries = 6;
    private int rnrTimer = 12;

    /** A path to the peer's {@link QueuePair#number}, with the 24-bit sequence numbers that it and we start from. */
    public QueuePairPath(int remoteNumber, int remotePsn, int localPsn) {
        this.remoteNumber = Calls.inRange("queue-pair number", remoteNumber, 0, MAX_24_BITS);
        this.remotePsn = Calls.inRange("remote sequence number", remotePsn, 0, MAX_24_BITS);
        this.localPsn = Calls.inRange("local sequence number", localPsn, 0, MAX_24_BITS);
    }

    /** The peer's GID, and the {@link GidEntry#index} of ours, which must be of the same type. */
    public QueuePairPath gid(Gid remote, int localIndex) {
        localGidIndex = Calls.inRange("GID index", localIndex, 0, 255);
        remoteGid = remote;
        return this;
    }

    /** The peer's InfiniBand LID. */
    public QueuePairPath lid(int remote) {
        remoteLid = Calls.inRange("LID", remote, 0, 0xffff);
        return this;
    }

    /** The place of the InfiniBand partition's P_Key in the local port's table; 0 by default. */
    public QueuePairPath partitionIndex(int index) {
        partitionIndex = Calls.inRange("P_Key index", index, 0, 0xffff);
        return this;
    }

    boolean hasPartition() {
        return partitionIndex != 0;
    }

    /** The IP time to live on RoCE v2; 64 by default. */
    public QueuePairPath hopLimit(int hops) {
        hopLimit = Calls.inRange("hop limit", hops, 0, 255);
        return this;
    }

    /** The DSCP and ECN byte on RoCE v2; 0 by default. */
    public QueuePairPath trafficClass(int value) {
        trafficClass = Calls.inRange("traffic class", value, 0, 255);
        return this;
    }

    /** The InfiniBand service level, or the Ethernet priority; 0 by default. */
    public QueuePairPath serviceLevel(int level) {
        serviceLevel = Calls.inRange("service level", level, 0, 15);
        return this;
    }

    /** The path's MTU, on which both ends must agree; 1024 by default. */
    public QueuePairPath mtu(int bytes) {
        if (bytes < 256 || bytes > 4096 || Integer.bitCount(bytes) != 1) {
            throw new IllegalArgumentException("The MTU must be 256, 512, 1024, 2048 or 4096, not " + bytes + ".");
        }
        mtu = bytes;
        return this;
    }

    /** How many READs and atomics we may have outstanding, and how many of the peer's we serve; 1 each by default. */
    public QueuePairPath readDepth(int initiator, int responder) {
        initiatorDepth = Calls.inRange("initiator depth", initiator, 0, 255);
        responderDepth = Calls.inRange("responder depth", responder, 0, 255);
        return this;
    }

    /** Waits 4.096 microseconds times two to this power for an acknowledgement, or for ever if 0; 14 by default. */
    public QueuePairPath ackTimeout(int exponent) {
        ackTimeout = Calls.inRange("ack timeout", exponent, 0, 31);
        return this;
    }

    /** How often to resend after a timeout; 6 by default. rxe takes 7 to mean for ever. */
    public QueuePairPath retries(int count) {
        retries = Calls.inRange("retry count", count, 0, 7);
        return this;
    }

    /** How often to resend when the peer has no receive posted; 6 by default, and 7 means for ever. */
    public QueuePairPath rnrRetries(int count) {
        rnrRetries = Calls.inRange("RNR retry count", count, 0, 7);
        return this;
    }

    /**
     * How long the peer waits when we have no receive posted, coded as in ibv_modify_qp(3); 12 (0.64 ms) by default.
     */
    public QueuePairPath rnrTimer(int code) {
        rnrTimer = Calls.inRange("RNR timer", code, 0, 31);
        return this;
    }

    void writeTo(long struct, int port) {
        IbvQpAttr.DEST_QP_NUM.set(struct, remoteNumber);
        IbvQpAttr.RQ_PSN.set(struct, remotePsn);
        IbvQpAttr.SQ_PSN.set(struct, localPsn);
        IbvQpAttr.PATH_MTU.set(struct, IBV_MTU_256 + Integer.numberOfTrailingZeros(mtu / 256));
        IbvQpAttr.MAX_RD_ATOMIC.set(struct, initiatorDepth);
        IbvQpAttr.MAX_DEST_RD_ATOMIC.set(struct, responderDepth);
        IbvQpAttr.TIMEOUT.set(struct, ackTimeout);
        IbvQpAttr.RETRY_CNT.set(struct, retries);
        IbvQpAttr.RNR_RETRY.set(struct, rnrRetries);
        IbvQpAttr.MIN_RNR_TIMER.set(struct, rnrTimer);
        IbvQpAttr.AH_PORT_NUM.set(struct, port);
        IbvQpAttr.PKEY_INDEX.set(struct, partitionIndex);
        IbvQpAttr.DLID.set(struct, remoteLid);
        IbvQpAttr.SL.set(struct, serviceLevel);
        if (remoteGid != null) {
            IbvQpAttr.IS_GLOBAL.set(struct, 1);
            IbvQpAttr.DGID.set(struct, remoteGid.toBytes());
            IbvQpAttr.SGID_INDEX.set(struct, localGidIndex);
            IbvQpAttr.HOP_LIMIT.set(struct, hopLimit);
            IbvQpAttr.TRAFFIC_CLASS.set(struct, trafficClass);
        }
    }
}
