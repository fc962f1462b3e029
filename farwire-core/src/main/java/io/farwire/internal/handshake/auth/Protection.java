package io.farwire.internal.handshake.auth;

import io.farwire.ConnectionSecurity;
import java.security.cert.X509Certificate;
import java.util.List;

/** What a handshake has established. */
public record Protection(boolean isAuthenticated, boolean isEncrypted, List<X509Certificate> peerCertificates)
        implements ConnectionSecurity {
    public static final Protection NONE = new Protection(false, false, List.of());

    /** The same peer, with the data in the clear. */
    public Protection unencrypted() {
        return new Protection(isAuthenticated, false, peerCertificates);
    }

    @Override
    public String toString() {
        return isEncrypted
                ? "encrypted"
                : isAuthenticated ? "authenticated, but not encrypted" : "neither authenticated nor encrypted";
    }
}
