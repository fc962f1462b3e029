package io.farwire.internal.handshake.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * One end of {@code Noise_NNpsk0_25519_AESGCM_SHA256}, with the names of revision 34 of the Noise specification.
 *
 * <pre>
 * -&gt; psk, e
 * &lt;- e, ee
 * </pre>
 *
 * A message that is not authentic throws {@link javax.crypto.AEADBadTagException}, and a bad public key {@link java.security.InvalidKeyException}.
 */
final class Noise {
    static final int KEY_BYTES = 32;
    static final int TAG_BYTES = 16;

    /** It is as long as a hash, and so is the first one as it stands. */
    private static final String PROTOCOL = "Noise_NNpsk0_25519_AESGCM_SHA256";

    private static final BigInteger BASE_POINT = BigInteger.valueOf(9);
    private static final int NONCE_BYTES = 12;

    private final byte[] ephemeral;
    private byte[] chainingKey = PROTOCOL.getBytes(US_ASCII);
    private byte[] hash = chainingKey;
    private byte[] key = {};
    private byte[] remoteEphemeral = {};

    /** @param ephemeral 32 random bytes, for this handshake alone */
    Noise(byte[] prologue, byte[] preSharedKey, byte[] ephemeral) throws GeneralSecurityException {
        this.ephemeral = ephemeral;
        mixHash(prologue);
        mixKeyAndHash(preSharedKey);
    }

    byte[] writeMessage(byte[] payload) throws GeneralSecurityException {
        byte[] publicKey = diffieHellman(BASE_POINT);
        mixEphemeral(publicKey);
        if (remoteEphemeral.length > 0) {
            mixKey(diffieHellman(coordinate(remoteEphemeral)));
        }
        byte[] ciphertext = cipher(Cipher.ENCRYPT_MODE).doFinal(payload);
        mixHash(ciphertext);
        return ByteBuffer.allocate(KEY_BYTES + ciphertext.length)
                .put(publicKey)
                .put(ciphertext)
                .array();
    }

    /** Returns the payload. The message must be long enough for a key and a tag. */
    byte[] readMessage(byte[] message, boolean isSecond) throws GeneralSecurityException {
        remoteEphemeral = Arrays.copyOf(message, KEY_BYTES);
        mixEphemeral(remoteEphemeral);
        if (isSecond) {
            mixKey(diffieHellman(coordinate(remoteEphemeral)));
        }
        byte[] ciphertext = Arrays.copyOfRange(message, KEY_BYTES, message.length);
        byte[] payload = cipher(Cipher.DECRYPT_MODE).doFinal(ciphertext);
        mixHash(ciphertext);
        return payload;
    }

    /** The initiator's key, and then the responder's. */
    byte[] split() throws GeneralSecurityException {
        return hkdf(new byte[0], 2);
    }

    private void mixEphemeral(byte[] publicKey) throws GeneralSecurityException {
        mixHash(publicKey);
        mixKey(publicKey);
    }

    private void mixHash(byte[] data) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update(hash);
        hash = digest.digest(data);
    }

    private void mixKey(byte[] material) throws GeneralSecurityException {
        byte[] outputs = hkdf(material, 2);
        chainingKey = output(outputs, 0);
        key = output(outputs, 1);
    }

    private void mixKeyAndHash(byte[] material) throws GeneralSecurityException {
        byte[] outputs = hkdf(material, 3);
        chainingKey = output(outputs, 0);
        mixHash(output(outputs, 1));
        key = output(outputs, 2);
    }

    private byte[] hkdf(byte[] material, int outputs) throws GeneralSecurityException {
        return KDF.getInstance("HKDF-SHA256")
                .deriveData(HKDFParameterSpec.ofExtract()
                        .addSalt(chainingKey)
                        .addIKM(material)
                        .thenExpand(null, outputs * KEY_BYTES));
    }

    private static byte[] output(byte[] outputs, int index) {
        return Arrays.copyOfRange(outputs, index * KEY_BYTES, (index + 1) * KEY_BYTES);
    }

    /** In this pattern each key is used once, so the nonce is always zero. */
    private Cipher cipher(int mode) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(key, "AES"),
                new GCMParameterSpec(TAG_BYTES * Byte.SIZE, new byte[NONCE_BYTES]));
        cipher.updateAAD(hash);
        return cipher;
    }

    private byte[] diffieHellman(BigInteger point) throws GeneralSecurityException {
        KeyFactory keys = KeyFactory.getInstance("X25519");
        KeyAgreement agreement = KeyAgreement.getInstance("X25519");
        agreement.init(keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, ephemeral)));
        agreement.doPhase(keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, point)), true);
        return agreement.generateSecret();
    }

    /** RFC 7748 writes it little-endian, and ignores the top bit. */
    private static BigInteger coordinate(byte[] publicKey) {
        byte[] bigEndian = new byte[KEY_BYTES];
        for (int i = 0; i < KEY_BYTES; i++) {
            bigEndian[i] = publicKey[KEY_BYTES - 1 - i];
        }
        return new BigInteger(1, bigEndian).clearBit(KEY_BYTES * Byte.SIZE - 1);
    }
}
