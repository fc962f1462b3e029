package io.farwire.internal.transport.rdma.route;

import io.farwire.Fallback;
import io.farwire.Transport;
import io.farwire.internal.wire.SkippedTransport;

/** RDMA cannot be used for a connection. */
public final class NoRoute extends Exception {
    private static final long serialVersionUID = 1;

    private final Fallback.Reason reason;
    private final String detail;

    NoRoute(Fallback.Reason reason, String detail) {
        super(detail, null, false, false);
        this.reason = reason;
        this.detail = detail;
    }

    public Fallback.Reason reason() {
        return reason;
    }

    /** The cause and the fix. */
    @Override
    public String getMessage() {
        return detail;
    }

    public Fallback fallback() {
        return new SkippedTransport(Transport.RDMA, reason, detail);
    }
}
