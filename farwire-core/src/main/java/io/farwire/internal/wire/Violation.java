package io.farwire.internal.wire;

import io.farwire.FarwireException;

/** The peer broke the protocol. Thrown by parsers, and caught where the connection can be ended. */
public final class Violation extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** @param what completes "The peer sent ..." */
    public Violation(String what) {
        super("The peer sent " + what + ".");
    }

    public static void check(boolean allowed, String what) {
        if (!allowed) {
            throw new Violation(what);
        }
    }

    /** For a header that is not {@linkplain Wire#isLegal legal}. */
    public static Violation ofHeader(long header) {
        return new Violation("a frame with the tag 0x%x and %d bytes, which no frame may have"
                .formatted(Wire.tag(header), header >>> 32));
    }

    public FarwireException toFailure() {
        return new FarwireException(FarwireException.Code.PROTOCOL, String.valueOf(getMessage()));
    }
}
