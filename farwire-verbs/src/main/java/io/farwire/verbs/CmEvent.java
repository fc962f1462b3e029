package io.farwire.verbs;

import io.farwire.verbs.internal.CmStructs.RdmaCmEvent;
import io.farwire.verbs.internal.Memory;
import org.jspecify.annotations.Nullable;

/** A step in the life of a {@link CmId}. It is an immutable copy, and has already been acknowledged. */
public final class CmEvent {
    /** {@code enum rdma_cm_event_type}; see rdma_get_cm_event(3). */
    public enum Type {
        ADDR_RESOLVED,
        ADDR_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        CONNECT_REQUEST,
        /** Never delivered: the channel finishes the handshake, and reports {@link #ESTABLISHED}. */
        CONNECT_RESPONSE,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        DISCONNECTED,
        /** Close the id and every {@link Device} of that name; the removal may wait for that. */
        DEVICE_REMOVAL,
        MULTICAST_JOIN,
        MULTICAST_ERROR,
        ADDR_CHANGE,
        TIMEWAIT_EXIT,
        UNKNOWN
    }

    private final Type type;
    private final CmId id;
    private final @Nullable CmId listener;
    private final int status;
    private final byte[] privateData;
    private final int initiatorDepth;
    private final int responderDepth;

    CmEvent(Type type, CmId id, @Nullable CmId listener, int status, long struct) {
        this.type = type;
        this.id = id;
        this.listener = listener;
        this.status = status;
        long data = RdmaCmEvent.PRIVATE_DATA.get(struct);
        this.privateData = data == 0 ? new byte[0] : Memory.bytes(data, RdmaCmEvent.PRIVATE_DATA_LEN.get(struct));
        this.initiatorDepth = RdmaCmEvent.INITIATOR_DEPTH.get(struct);
        this.responderDepth = RdmaCmEvent.RESPONDER_RESOURCES.get(struct);
    }

    /** What happened. */
    public Type type() {
        return type;
    }

    /** The id that it happened to. A {@link Type#CONNECT_REQUEST} brings a new one, which the caller must close. */
    public CmId id() {
        return id;
    }

    /** The listening id of a {@link Type#CONNECT_REQUEST}; otherwise null. */
    public @Nullable CmId listener() {
        return listener;
    }

    /**
     * 0, or a negated errno; or for {@link Type#REJECTED} on InfiniBand and RoCE a positive reason, of which 8 is "no
     * listener" and 28 is "rejected by the application".
     */
    public int status() {
        return status;
    }

    /** A copy of the peer's private data. The fabric may pad it with zeroes, so it should state its own length. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** In a connect request, how many READs and atomics the peer lets this side have outstanding. */
    public int initiatorDepth() {
        return initiatorDepth;
    }

    /** In a connect request, how many READs and atomics the peer would like this side to serve at once. */
    public int responderDepth() {
        return responderDepth;
    }

    @Override
    public String toString() {
        return status == 0
                ? type.name()
                : type + " (" + (status < 0 ? Errno.of(-status) + ", " : "") + "status " + status + ")";
    }
}
