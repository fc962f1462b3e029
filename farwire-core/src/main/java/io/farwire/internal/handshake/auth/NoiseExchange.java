package io.farwire.internal.handshake.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.config.parse.SharedKeys;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import javax.crypto.AEADBadTagException;
import org.jspecify.annotations.Nullable;

/** Proves a shared key. The client begins one {@link Noise} handshake for each of its keys, and the server answers the first that it can read. */
public final class NoiseExchange implements KeyExchange {
    private static final int MESSAGE_BYTES = Noise.KEY_BYTES + Noise.TAG_BYTES;

    /** The first message is not forward secret, so nothing is said until both have passed. */
    private static final byte[] NOTHING = {};

    private final Supplier<List<byte[]>> keys;
    private final byte[] prologue;
    private final RandomGenerator random;
    private final boolean isClient;
    private final List<Noise> begun = new ArrayList<>();
    private @Nullable Result result;

    public NoiseExchange(Supplier<List<byte[]>> keys, byte[] prologue, RandomGenerator random, boolean isClient) {
        this.keys = keys;
        this.prologue = prologue;
        this.random = random;
        this.isClient = isClient;
    }

    @Override
    public byte[] advance(byte[] received) throws FarwireException {
        try {
            return !isClient ? answer(received) : begun.isEmpty() ? begin() : finish(received);
        } catch (AEADBadTagException | InvalidKeyException _) {
            throw Failures.undelivered(
                    FarwireException.Code.AUTHENTICATION,
                    isClient
                            ? "The listener did not prove that it has the key, or the handshake was changed on its way."
                            : "The key exchange holds a public key that none may have.");
        } catch (GeneralSecurityException missing) {
            throw Failures.missingAlgorithm(missing);
        }
    }

    @Override
    public int mostBytesFromPeer() {
        return Wire.footprint(SharedKeys.MAX_KEYS * MESSAGE_BYTES);
    }

    private byte[] begin() throws GeneralSecurityException {
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        for (byte[] key : keys.get()) {
            begun.add(start(key));
            messages.writeBytes(begun.getLast().writeMessage(NOTHING));
        }
        return messages.toByteArray();
    }

    private byte[] answer(byte[] messages) throws GeneralSecurityException, FarwireException {
        int count = messages.length / MESSAGE_BYTES;
        Protocol.check(
                messages.length % MESSAGE_BYTES == 0 && count <= SharedKeys.MAX_KEYS,
                "a key exchange of the wrong length");
        for (byte[] key : keys.get()) {
            for (int index = 0; index < count; index++) {
                Noise noise = start(key);
                try {
                    noise.readMessage(
                            Arrays.copyOfRange(messages, index * MESSAGE_BYTES, (index + 1) * MESSAGE_BYTES), false);
                } catch (AEADBadTagException _) {
                    continue;
                }
                byte[] answer = ByteBuffer.allocate(1 + MESSAGE_BYTES)
                        .put((byte) index)
                        .put(noise.writeMessage(NOTHING))
                        .array();
                result = new Result(noise.split(), List.of());
                return answer;
            }
        }
        throw Failures.undelivered(
                FarwireException.Code.AUTHENTICATION,
                "The key is not one of its own, or the handshake was changed on its way. Give both ends the same key.");
    }

    private byte[] finish(byte[] answer) throws GeneralSecurityException {
        if (answer.length != 1 + MESSAGE_BYTES || answer[0] < 0 || answer[0] >= begun.size()) {
            throw new AEADBadTagException();
        }
        Noise noise = begun.get(answer[0]);
        noise.readMessage(Arrays.copyOfRange(answer, 1, answer.length), true);
        result = new Result(noise.split(), List.of());
        return NOTHING;
    }

    /** Noise takes a key of exactly 32 bytes, and a key file's may have any length. */
    private Noise start(byte[] key) throws GeneralSecurityException {
        MessageDigest preSharedKey = MessageDigest.getInstance("SHA-256");
        preSharedKey.update("farwire psk".getBytes(US_ASCII));
        byte[] ephemeral = new byte[Noise.KEY_BYTES];
        random.nextBytes(ephemeral);
        return new Noise(prologue, preSharedKey.digest(key), ephemeral);
    }

    @Override
    public @Nullable Result result() {
        return result;
    }
}
