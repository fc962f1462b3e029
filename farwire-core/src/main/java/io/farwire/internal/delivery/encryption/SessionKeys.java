package io.farwire.internal.delivery.encryption;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Link;
import java.security.GeneralSecurityException;
import javax.crypto.KDF;
import javax.crypto.SecretKey;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The keys that two ends derive from the secret of their key exchange. Any thread may use it. */
public final class SessionKeys {
    private static final int KEY_BYTES = 32;

    /** So a key protects 64 GiB at most, which is a fifth of what TLS 1.3 allows AES-GCM. */
    private static final long RECORDS_PER_KEY = 1 << 20;

    private final SecretKey secret;
    private final boolean isClient;
    private final long recordsPerKey;

    public SessionKeys(byte[] secret, boolean isClient) {
        this(secret, isClient, RECORDS_PER_KEY);
    }

    SessionKeys(byte[] secret, boolean isClient, long recordsPerKey) {
        this.secret = new SecretKeySpec(secret, "Generic");
        this.isClient = isClient;
        this.recordsPerKey = recordsPerKey;
    }

    /** The key of the proofs with which a path joins. */
    public byte[] proofKey() {
        return derive("farwire proof");
    }

    /** Takes over a link, from its next frame on. No two links of a connection on one transport may be given the same id. */
    public EncryptedLink encrypt(Link link, int pathId, EventLoop loop, Link.Receiver receiver) {
        String path = link.transport() + " " + pathId;
        EncryptedLink encrypted =
                new EncryptedLink(link, cipher(isClient, path), cipher(!isClient, path), loop, receiver);
        encrypted.open();
        return encrypted;
    }

    private RecordCipher cipher(boolean fromClient, String path) {
        String name = "farwire " + (fromClient ? "client " : "server ") + path + " ";
        return new RecordCipher(generation -> derive(name + generation), recordsPerKey);
    }

    private byte[] derive(String label) {
        try {
            return KDF.getInstance("HKDF-SHA256")
                    .deriveData(HKDFParameterSpec.expandOnly(secret, label.getBytes(US_ASCII), KEY_BYTES));
        } catch (GeneralSecurityException missing) {
            throw Failures.missingAlgorithm(missing);
        }
    }
}
