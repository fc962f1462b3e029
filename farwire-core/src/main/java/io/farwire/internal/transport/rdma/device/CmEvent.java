package io.farwire.internal.transport.rdma.device;

import org.jspecify.annotations.Nullable;

/**
 * A step in the life of a connection id.
 *
 * @param id the same object each time. For a connect request it is new, and the receiver must close it
 * @param listener for a connect request, the id that listens
 * @param status zero, a negated errno, or for a rejection off iWARP a reason such as {@link #NO_LISTENER}
 * @param privateData the peer's, which may be padded with zeros
 * @param initiatorDepth for a connect request, the most that this end should pass to {@link CmId#accept}
 * @param responderDepth likewise
 */
@SuppressWarnings("ArrayRecordComponent") // Events are read once and never compared.
public record CmEvent(
        Kind kind,
        CmId id,
        @Nullable CmId listener,
        int status,
        byte[] privateData,
        int initiatorDepth,
        int responderDepth) {

    /** On iWARP this and {@link #REJECTED_BY_PEER} are both a negated ECONNREFUSED or ECONNRESET. */
    public static final int NO_LISTENER = 8;

    public static final int REJECTED_BY_PEER = 28;

    /** What happened. */
    public enum Kind {
        ADDRESS_RESOLVED,
        ADDRESS_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        CONNECT_REQUEST,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        /** Completions may come before it. */
        ESTABLISHED,
        /** The queue pair may not have been flushed yet: call {@link CmId#disconnect()}. */
        DISCONNECTED,
        /** The id must be closed, with everything made from its card. */
        DEVICE_REMOVED,
        /** The address has moved to another card, as at a bond's failover. A listener must be bound again. */
        ADDRESS_MOVED,
        OTHER
    }
}
