package io.farwire.internal.runtime.failure;

/** Holds a peer to the protocol. This is no method of {@link ProtocolViolation}, since C2 inlines none of an exception's. */
public final class Protocol {
    private Protocol() {}

    /** Throws a violation unless it is allowed. {@code what} completes "The peer sent ...". */
    public static void check(boolean allowed, String what) {
        if (!allowed) {
            throw new ProtocolViolation(what);
        }
    }
}
