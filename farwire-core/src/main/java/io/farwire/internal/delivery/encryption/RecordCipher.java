package io.farwire.internal.delivery.encryption;

import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.function.LongFunction;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** AES-256-GCM for one direction of one path. A record's number is its nonce, and also picks its key. */
final class RecordCipher {
    static final int TAG_BYTES = 16;

    private static final int NONCE_BYTES = 12;

    private final LongFunction<byte[]> keys;
    private final long recordsPerKey;
    private final ByteBuffer nonce = ByteBuffer.allocate(NONCE_BYTES);
    private final Cipher cipher;
    private SecretKey key;
    private long generation;

    /** @param keys gives the key of each generation */
    RecordCipher(LongFunction<byte[]> keys, long recordsPerKey) {
        this.keys = keys;
        this.recordsPerKey = recordsPerKey;
        key = new SecretKeySpec(keys.apply(0), "AES");
        try {
            cipher = Cipher.getInstance("AES/GCM/NoPadding");
        } catch (GeneralSecurityException missing) {
            throw Failures.missingAlgorithm(missing);
        }
    }

    /** Writes the ciphertext, and the tag after it. */
    void seal(long number, byte[] plaintext, int length, byte[] record) {
        try {
            init(Cipher.ENCRYPT_MODE, number).doFinal(plaintext, 0, length, record, 0);
        } catch (GeneralSecurityException refused) {
            throw Failures.missingAlgorithm(refused);
        }
    }

    /** Returns the length of the plaintext. */
    int open(long number, byte[] record, int length, byte[] plaintext) {
        try {
            return init(Cipher.DECRYPT_MODE, number).doFinal(record, 0, length, plaintext, 0);
        } catch (AEADBadTagException _) {
            throw new ProtocolViolation(
                    "a record that is not authentic. Something on the path has changed, dropped, repeated or reordered one");
        } catch (GeneralSecurityException refused) {
            throw Failures.missingAlgorithm(refused);
        }
    }

    private Cipher init(int mode, long number) throws GeneralSecurityException {
        if (number / recordsPerKey != generation) {
            key = new SecretKeySpec(keys.apply(number / recordsPerKey), "AES");
            generation = number / recordsPerKey;
        }
        nonce.putLong(NONCE_BYTES - Long.BYTES, number);
        cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce.array()));
        return cipher;
    }
}
