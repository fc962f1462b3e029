package io.farwire.internal.runtime.failure;

import io.farwire.FarwireException;
import io.farwire.internal.wire.Wire;

/** The peer broke the protocol. Thrown by parsers, and caught where the connection can be ended. */
public final class ProtocolViolation extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** @param what completes "The peer sent ..." */
    public ProtocolViolation(String what) {
        super("The peer sent " + what + ".");
    }

    public static void check(boolean allowed, String what) {
        if (!allowed) {
            throw new ProtocolViolation(what);
        }
    }

    /** For a header that is not {@linkplain Wire#isLegal legal}. */
    public static ProtocolViolation ofHeader(long header) {
        return new ProtocolViolation("a frame with the tag 0x%x and %d bytes, which no frame may have"
                .formatted(Wire.tag(header), header >>> 32));
    }

    public FarwireException toFailure() {
        return new FarwireException(FarwireException.Code.PROTOCOL, String.valueOf(getMessage()));
    }
}
