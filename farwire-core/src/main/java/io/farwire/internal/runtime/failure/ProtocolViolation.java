package io.farwire.internal.runtime.failure;

import io.farwire.FarwireException;

/** The peer broke the protocol. Thrown by parsers, and caught where the connection can be ended. */
public final class ProtocolViolation extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** @param what completes "The peer sent ..." */
    public ProtocolViolation(String what) {
        super("The peer sent " + what + ".");
    }

    public FarwireException toFailure() {
        return new FarwireException(FarwireException.Code.PROTOCOL, String.valueOf(getMessage()));
    }
}
