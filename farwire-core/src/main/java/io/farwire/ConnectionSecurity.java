package io.farwire;

import java.security.cert.X509Certificate;
import java.util.List;

/** How a connection is protected. Immutable. */
public interface ConnectionSecurity {
    /** Whether the peer has proved a shared key or a certificate. */
    boolean isAuthenticated();

    /** Whether the data is encrypted. It is not in shared memory, nor if both ends have set {@code trusted-fabric}. */
    boolean isEncrypted();

    /** The peer's verified certificate, followed by its issuers'. Empty without certificates. */
    List<X509Certificate> peerCertificates();
}
