package io.farwire;

import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;

/**
 * Decides whether a peer may connect. It runs on the new connection's loop, after the peer has proved its key or certificate, and must
 * not block. Anything unchecked that it throws is logged, and turns the peer away. Several loops can call it at once.
 */
@FunctionalInterface
public interface Acceptor {
    /**
     * Returns the handler for the new connection. If no transport can then be agreed, the handler is never called.
     *
     * @throws FarwireException made by {@link Applicant#refuse}, to turn the peer away
     */
    Handler accept(Applicant applicant) throws FarwireException;

    /** A peer that asks to connect. Valid until {@link #accept} returns. */
    interface Applicant {
        /** Where the peer connects from. */
        InetSocketAddress address();

        /** The bytes that the peer passed to {@code connect}. */
        byte[] greeting();

        /** As {@link ConnectionSecurity#peerCertificates()}. */
        List<X509Certificate> certificates();

        /** Sets up to 256 bytes that the peer will see as {@link Connection#greeting()}. */
        void answer(byte[] greeting);

        /** Makes the exception to throw. The peer's connect fails with {@code REJECTED} and this reason. */
        FarwireException refuse(String reason);
    }
}
