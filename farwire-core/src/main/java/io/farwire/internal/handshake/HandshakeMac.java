package io.farwire.internal.handshake;

import io.farwire.internal.wire.Hello;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Proofs that an end has a shared key, each bound to one handshake: to both hellos and both fresh nonces, so that it
 * cannot be replayed. With no key a proof is just the nonces, which still ties a new path to its handshake.
 */
final class HandshakeMac {
    static final int NONCE_BYTES = 16;
    static final int PROOF_BYTES = 32;

    private static final String ALGORITHM = "HmacSHA256";

    /** What a proof is about. Its name is part of the proof, so that none can stand in for another. */
    enum Purpose {
        GREETING,
        WELCOME,
        CLIENT_NOTE,
        SERVER_NOTE,
        CLIENT_PROBE,
        SERVER_PROBE,
        RESUME
    }

    private final byte[] hellos;
    private final byte[] nonces;
    private List<byte[]> keys;

    HandshakeMac(List<byte[]> keys, Hello client, Hello server, byte[] clientNonce, byte[] serverNonce) {
        this.keys = keys;
        this.hellos = HandshakeCodec.join(client.encodeFrame(), server.encodeFrame());
        this.nonces = HandshakeCodec.join(clientNonce, serverNonce);
    }

    /** The name by which a client that dials again asks for its connection. It is no secret. */
    UUID connectionId() {
        ByteBuffer serverNonce = ByteBuffer.wrap(nonces, NONCE_BYTES, NONCE_BYTES);
        return new UUID(serverNonce.getLong(), serverNonce.getLong());
    }

    boolean hasKey() {
        return !keys.isEmpty();
    }

    /** One proof for each key that is still in question, so none if there is no key. */
    byte[] withEveryKey(Purpose purpose, byte[] subject) {
        return HandshakeCodec.join(
                keys.stream().map(key -> sign(key, purpose, subject)).toArray(byte[][]::new));
    }

    /** Returns whether the peer's proofs match a key, which is then the only one in question. */
    boolean settleKey(Purpose purpose, byte[] subject, ByteBuffer offered) {
        List<byte[]> proofs = new ArrayList<>();
        while (offered.hasRemaining()) {
            proofs.add(HandshakeCodec.take(offered, PROOF_BYTES));
        }
        for (byte[] key : keys) {
            byte[] expected = sign(key, purpose, subject);
            if (proofs.stream().anyMatch(proof -> MessageDigest.isEqual(proof, expected))) {
                keys = List.of(key);
                return true;
            }
        }
        return keys.isEmpty() && proofs.isEmpty();
    }

    /** With the key that was settled on. */
    byte[] prove(Purpose purpose, byte[] subject) {
        return hasKey() ? sign(keys.getFirst(), purpose, subject) : nonces.clone();
    }

    boolean isProof(byte[] proof, Purpose purpose, byte[] subject) {
        return MessageDigest.isEqual(proof, prove(purpose, subject));
    }

    private byte[] sign(byte[] key, Purpose purpose, byte[] subject) {
        Mac mac = newMac(key);
        mac.update((purpose.name() + '\0').getBytes(StandardCharsets.US_ASCII));
        mac.update(hellos);
        mac.update(nonces);
        return mac.doFinal(subject);
    }

    static Mac newMac(byte[] key) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key, ALGORITHM));
            return mac;
        } catch (GeneralSecurityException missing) {
            throw new IllegalStateException("Every JDK has " + ALGORITHM + ", but this one refuses it.", missing);
        }
    }
}
