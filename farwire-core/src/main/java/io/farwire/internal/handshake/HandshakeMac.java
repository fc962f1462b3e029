package io.farwire.internal.handshake;

import io.farwire.internal.runtime.failure.Failures;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * The proofs that tie a new path, and the notes that bring it up, to one handshake. Their key comes from the key exchange. Without one a proof
 * is just the two nonces.
 */
final class HandshakeMac {
    static final int NONCE_BYTES = 16;
    static final int PROOF_BYTES = 32;

    private static final String ALGORITHM = "HmacSHA256";

    /** What a proof is about. Its name is part of the proof, so that none can stand in for another. */
    enum Purpose {
        CLIENT_NOTE,
        SERVER_NOTE,
        CLIENT_PROBE,
        SERVER_PROBE,
        RESUME
    }

    private final byte[] nonces;
    private final byte @Nullable [] key;

    /** @param nonces the client's, and then the server's */
    HandshakeMac(byte[] nonces, byte @Nullable [] key) {
        this.nonces = nonces;
        this.key = key;
    }

    /** The name by which a client that dials again asks for its connection. It is no secret. */
    UUID connectionId() {
        ByteBuffer serverNonce = ByteBuffer.wrap(nonces, NONCE_BYTES, NONCE_BYTES);
        return new UUID(serverNonce.getLong(), serverNonce.getLong());
    }

    byte[] prove(Purpose purpose, byte[] subject) {
        if (key == null) {
            return nonces.clone();
        }
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key, ALGORITHM));
            mac.update((purpose.name() + '\0').getBytes(StandardCharsets.US_ASCII));
            return mac.doFinal(subject);
        } catch (GeneralSecurityException missing) {
            throw Failures.missingAlgorithm(missing);
        }
    }

    boolean isProof(byte[] proof, Purpose purpose, byte[] subject) {
        return MessageDigest.isEqual(proof, prove(purpose, subject));
    }
}
