package io.farwire.internal.wire;

import io.farwire.internal.runtime.failure.Protocol;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** What each end says about itself once the limits are known: the body of {@code GREETING} and {@code WELCOME}. */
public final class Greeting {
    public static final int MAX_BYTES = 256;

    private static final char FAILOVER_PORT = 1;
    private static final char TRUSTED_FABRIC = 2;

    private final long incarnation;
    private final int maxGrants;
    private final byte[] application;

    /** Records of a type, a length and a value. Those of an unknown type are skipped. */
    private final byte[] extensions;

    public Greeting(long incarnation, int maxGrants, byte[] application) {
        this(incarnation, maxGrants, application, new byte[0]);
    }

    private Greeting(long incarnation, int maxGrants, byte[] application, byte[] extensions) {
        this.incarnation = incarnation;
        this.maxGrants = maxGrants;
        this.application = checked(application);
        this.extensions = extensions;
    }

    /** A copy of the application's bytes, unless they are too many. */
    public static byte[] checked(byte[] application) {
        if (application.length > MAX_BYTES) {
            throw new IllegalArgumentException("A greeting holds at most %d bytes, not %d. Send the rest as a message."
                    .formatted(MAX_BYTES, application.length));
        }
        return application.clone();
    }

    /** Leaves {@code body} at whatever follows the greeting. */
    public static Greeting decode(ByteBuffer body) {
        long incarnation = body.getLong();
        int maxGrants = body.getInt();
        int length = body.getChar();
        Protocol.check(maxGrants > 0 && length <= MAX_BYTES, "a greeting that is out of range");
        byte[] application = new byte[length];
        body.get(application);
        byte[] extensions = new byte[body.getChar()];
        body.get(extensions);
        return new Greeting(incarnation, maxGrants, application, extensions);
    }

    public byte[] encode() {
        return ByteBuffer.allocate(
                        Long.BYTES + Integer.BYTES + 2 * Character.BYTES + application.length + extensions.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(incarnation)
                .putInt(maxGrants)
                .putChar((char) application.length)
                .put(application)
                .putChar((char) extensions.length)
                .put(extensions)
                .array();
    }

    public Greeting with(byte[] otherApplication) {
        return new Greeting(incarnation, maxGrants, otherApplication, extensions);
    }

    /** For a listener on a card: names the TCP port at which its connections can go on if the card fails. */
    public Greeting withFailoverPort(int port) {
        return extended(FAILOVER_PORT, new byte[] {(byte) port, (byte) (port >> Byte.SIZE)});
    }

    /** Asks the peer to do without encryption from here on. */
    public Greeting trustingFabric() {
        return extended(TRUSTED_FABRIC, new byte[0]);
    }

    private Greeting extended(char type, byte[] value) {
        ByteBuffer all = ByteBuffer.allocate(extensions.length + 2 * Character.BYTES + value.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(extensions)
                .putChar(type)
                .putChar((char) value.length)
                .put(value);
        return new Greeting(incarnation, maxGrants, application, all.array());
    }

    /** Zero if it names none. */
    public int failoverPort() {
        ByteBuffer value = find(FAILOVER_PORT);
        return value == null ? 0 : value.getChar();
    }

    public boolean trustsFabric() {
        return find(TRUSTED_FABRIC) != null;
    }

    private @Nullable ByteBuffer find(char wanted) {
        for (ByteBuffer rest = ByteBuffer.wrap(extensions).order(ByteOrder.LITTLE_ENDIAN); rest.hasRemaining(); ) {
            int type = rest.getChar();
            int length = rest.getChar();
            Protocol.check(length <= rest.remaining(), "an extension that is longer than its greeting");
            if (type == wanted) {
                return rest.limit(rest.position() + length);
            }
            rest.position(rest.position() + length);
        }
        return null;
    }

    public long incarnation() {
        return incarnation;
    }

    public int maxGrants() {
        return maxGrants;
    }

    public byte[] application() {
        return application.clone();
    }
}
