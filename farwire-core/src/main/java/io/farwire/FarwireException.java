package io.farwire;

import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failure, or the reason why something ended. Programs rely on the {@link #code()}; the message is for people. */
public final class FarwireException extends IOException {
    private static final long serialVersionUID = 1;

    /** The kinds of failure. Their names are stable; more may be added. */
    public enum Code {
        /** Closed in good order, by either end. */
        CLOSED,
        /** The peer closed without taking every message that this end had accepted. */
        CLOSED_EARLY,
        /** This end aborted the connection. */
        ABORTED,
        /** The peer aborted the connection. */
        PEER_ABORTED,
        /** The peer's process or its end of the connection is gone. */
        PEER_LOST,
        /** Nothing came from the peer within {@code idle-timeout}. */
        PEER_SILENT,
        /** The device or the link failed. */
        LINK_FAILED,
        /** A deadline passed. */
        TIMED_OUT,
        /** The host name is unknown, or the address is not one that can be used here. */
        BAD_ADDRESS,
        /** Something already listens on the address. */
        ADDRESS_IN_USE,
        /** There is no route to the address. */
        NO_ROUTE,
        /** There is a route, but the host does not answer. */
        UNREACHABLE,
        /** The host answered, but nothing listens on the port. */
        REFUSED,
        /** The listener's {@link Acceptor} turned this end away. */
        REJECTED,
        /** The ends have no key in common, or one does not accept the other's certificate. */
        AUTHENTICATION,
        /** The peer is not Farwire, or has no wire version in common with this end. */
        INCOMPATIBLE,
        /** The peer sent something that the protocol forbids. */
        PROTOCOL,
        /** No transport that the address allows could be used. */
        TRANSPORT_UNAVAILABLE,
        /** A limit on connections, requests, operations, grants or queued bytes is reached. */
        LIMIT,
        /** The message exceeds the peer's {@code max-message}. */
        TOO_LARGE,
        /** Memory could not be allocated or locked. */
        NO_MEMORY,
        /** The request was cancelled. */
        CANCELLED,
        /** The peer's application failed the request. */
        REMOTE_ERROR,
        /** The peer is shutting down. */
        GOING_AWAY,
        /** The peer has granted nothing under this id or token, or has revoked it. */
        UNKNOWN_REGION,
        /** The range lies outside the grant, or an atomic word is not aligned. */
        BAD_RANGE,
        /** The grant lacks the right. */
        ACCESS_DENIED,
        /** A file or another resource of this machine failed. */
        LOCAL_ERROR
    }

    /** The kind of failure. */
    private final Code code;

    /** Whether the operation certainly had no effect. */
    private final boolean safeToRetry;

    private final transient @Nullable Limits peerLimits;

    /** A failure whose outcome is unknown. */
    public FarwireException(Code code, String message) {
        this(code, message, null);
    }

    /** A failure whose outcome is unknown, with its cause. */
    public FarwireException(Code code, String message, @Nullable Throwable cause) {
        this(code, message, cause, false, null);
    }

    /** A failure with the answers that {@link #isSafeToRetry()} and {@link #peerLimits()} will give. */
    public FarwireException(
            Code code, String message, @Nullable Throwable cause, boolean safeToRetry, @Nullable Limits peerLimits) {
        super(message, cause);
        this.code = code;
        this.safeToRetry = safeToRetry;
        this.peerLimits = peerLimits;
    }

    /** The kind of failure. */
    public Code code() {
        return code;
    }

    /**
     * True if the operation certainly had no effect; false if it had, or if that is unknown. Whether a retry can
     * succeed is for {@link #code()} to say.
     */
    public boolean isSafeToRetry() {
        return safeToRetry;
    }

    /** The listener's limits, when it refused a connection. */
    public Optional<Limits> peerLimits() {
        return Optional.ofNullable(peerLimits);
    }

    /** A sentence or two with the cause and, where there is one, the fix. */
    @Override
    public String getMessage() {
        return Objects.requireNonNullElse(super.getMessage(), code.name());
    }
}
