package io.farwire.internal.wire;

import io.farwire.FarwireException;
import io.farwire.Limits;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.Credentials;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;

/**
 * What each end says first: a frame whose tag is the magic number. With its header it takes the 56 bytes of private
 * data that the connection manager carries. Every later version keeps this size and the first two fields.
 *
 * @param features a bit for each transport that the sender allows, and one for its credentials; unknown bits are ignored
 * @param tokenHigh with {@code tokenLow}, the one-time token that joins an iWARP queue pair to a TCP bootstrap, or zero
 */
public record Hello(
        int version,
        int oldestVersion,
        int features,
        int bufferBytes,
        int credits,
        int maxOperations,
        int window,
        int maxRequests,
        long maxMessageBytes,
        long tokenHigh,
        long tokenLow)
        implements Limits {
    /** "FWIR" on the wire. */
    public static final int TAG = 0x52495746;

    public static final int BODY_BYTES = 48;
    public static final int FRAME_BYTES = Wire.HEADER_BYTES + BODY_BYTES;
    public static final int VERSION = 2;

    public static final int SHARED_KEY = 8;
    public static final int CERTIFICATE = 16;

    /** An application sees this as its peer's limits, and must not log the token. */
    @Override
    public String toString() {
        return "Limits[maxMessageBytes=%d, maxRequests=%d]".formatted(maxMessageBytes, maxRequests);
    }

    public static Hello of(Config config, Set<Transport> transports) {
        return of(config, transports, config.lane().receiveWindow());
    }

    public static Hello of(Config config, Set<Transport> transports, int window) {
        return new Hello(
                VERSION,
                VERSION,
                transports.stream().mapToInt(Hello::bit).sum() | bit(config.credentials()),
                config.queuePair().bufferSize(),
                config.queuePair().credits(),
                config.connection().maxOperations(),
                window,
                config.connection().maxRequests(),
                config.lane().maxMessage(),
                0,
                0);
    }

    public static int bit(Transport transport) {
        return switch (transport) {
            case TCP -> 1;
            case RDMA -> 2;
            case SHM -> 4;
        };
    }

    private static int bit(Credentials credentials) {
        return switch (credentials) {
            case Credentials.None _ -> 0;
            case Credentials.Keys _ -> SHARED_KEY;
            case Credentials.Certificates _ -> CERTIFICATE;
        };
    }

    /** What the sender proves itself with: {@link #SHARED_KEY}, {@link #CERTIFICATE} or zero. */
    public int credentials() {
        return features & (SHARED_KEY | CERTIFICATE);
    }

    /** Reads a whole frame, such as private data, which may have padding after it. */
    public static Hello decodeFrame(byte[] frame) throws FarwireException {
        MemorySegment bytes = MemorySegment.ofArray(frame);
        if (frame.length < FRAME_BYTES || bytes.get(Wire.LONG, 0) != Wire.header(TAG, BODY_BYTES)) {
            throw notFarwire();
        }
        return decode(bytes.asSlice(Wire.HEADER_BYTES, BODY_BYTES).asByteBuffer());
    }

    /** Reads a frame's body, and checks every field. */
    public static Hello decode(ByteBuffer body) throws FarwireException {
        if (body.remaining() != BODY_BYTES) {
            throw notFarwire();
        }
        body.order(ByteOrder.LITTLE_ENDIAN);
        Hello hello = new Hello(
                body.getChar(),
                body.getChar(),
                body.getInt(),
                body.getInt(),
                body.getChar(),
                body.getChar(),
                body.getInt(),
                body.getInt(),
                body.getLong(),
                body.getLong(),
                body.getLong());
        if (hello.oldestVersion > VERSION || hello.version < VERSION) {
            throw new FarwireException(
                    FarwireException.Code.INCOMPATIBLE,
                    "The peer speaks wire versions %d to %d, and this end speaks %d. Upgrade the older of the two."
                            .formatted(hello.oldestVersion, hello.version, VERSION));
        }
        if (!hello.isSane()) {
            throw new ProtocolViolation("limits that are out of range: " + hello).toFailure();
        }
        return hello;
    }

    public static FarwireException notFarwire() {
        return new FarwireException(
                FarwireException.Code.INCOMPATIBLE, "The peer does not speak Farwire. Check the address and the port.");
    }

    private boolean isSane() {
        return within(bufferBytes, 1 << 10, 1 << 20)
                && within(credits, 1, 1 << 13)
                && within(maxOperations, 1, 1 << 14)
                && within(window, 1 << 12, 1 << 28)
                && within(maxRequests, 1, 1 << 20)
                && within(maxMessageBytes, 1 << 10, 1L << 40);
    }

    private static boolean within(long value, long least, long most) {
        return value >= least && value <= most;
    }

    public boolean allows(Transport transport) {
        return (features & bit(transport)) != 0;
    }

    public Hello withCredits(int fewer) {
        return new Hello(
                version,
                oldestVersion,
                features,
                bufferBytes,
                fewer,
                maxOperations,
                window,
                maxRequests,
                maxMessageBytes,
                tokenHigh,
                tokenLow);
    }

    public Hello withToken(long high, long low) {
        return new Hello(
                version,
                oldestVersion,
                features,
                bufferBytes,
                credits,
                maxOperations,
                window,
                maxRequests,
                maxMessageBytes,
                high,
                low);
    }

    /** The whole frame, header included. */
    public byte[] encodeFrame() {
        return ByteBuffer.allocate(FRAME_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Wire.header(TAG, BODY_BYTES))
                .putChar((char) version)
                .putChar((char) oldestVersion)
                .putInt(features)
                .putInt(bufferBytes)
                .putChar((char) credits)
                .putChar((char) maxOperations)
                .putInt(window)
                .putInt(maxRequests)
                .putLong(maxMessageBytes)
                .putLong(tokenHigh)
                .putLong(tokenLow)
                .array();
    }
}
