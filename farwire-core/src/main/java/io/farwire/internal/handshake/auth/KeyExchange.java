package io.farwire.internal.handshake.auth;

import io.farwire.FarwireException;
import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One end of an exchange of messages, in which the ends take turns and the client starts. One thread at a time may use it. */
public interface KeyExchange {
    int SECRET_BYTES = 64;

    /** What it ends with. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared, and its text does not show the secret.
    record Result(byte[] secret, List<X509Certificate> peerCertificates) {}

    /**
     * Takes the peer's message, which is empty in the client's first turn, and returns the answer. An empty one is not sent.
     *
     * @throws FarwireException {@code AUTHENTICATION}, in words that the peer may see
     */
    byte[] advance(byte[] received) throws FarwireException;

    /** The bound on all that the peer sends, which a listener holds for a stranger. Any thread. */
    int mostBytesFromPeer();

    /** Null until the peer has proved itself. */
    @Nullable
    Result result();
}
