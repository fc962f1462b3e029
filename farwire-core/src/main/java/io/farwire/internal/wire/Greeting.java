package io.farwire.internal.wire;

import io.farwire.internal.runtime.failure.Protocol;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What each end says about itself once the limits are known: the body of {@code GREETING} and {@code WELCOME}. */
public final class Greeting {
    public static final int MAX_BYTES = 256;

    private final long incarnation;
    private final int maxGrants;
    private final byte[] application;

/** Records of a type, a length and a value. None is defined yet, and they are kept only because proofs cover them. */
private final byte[] extensions;

    public Greeting(long incarnation, int maxGrants, byte[] application) { this(incarnation, maxGrants, application, new byte[0]); }

private Greeting(long incarnation, int maxGrants, byte[] application, byte[] extensions) {
        if (application.length > MAX_BYTES) {
            throw new IllegalArgumentException("A greeting holds at most %d bytes, not %d. Send the rest as a message."
                    .formatted(MAX_BYTES, application.length));
        }
        this.incarnation = incarnation;
        this.maxGrants = maxGrants;
        this.application = application.clone(); this.extensions = extensions;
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
        return ByteBuffer.allocate(Long.BYTES + Integer.BYTES + 2 * Character.BYTES + application.length + extensions.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(incarnation)
                .putInt(maxGrants)
                .putChar((char) application.length)
                .put(application).putChar((char) extensions.length).put(extensions)
                .array();
    }

    public Greeting with(byte[] otherApplication) {
        return new Greeting(incarnation, maxGrants, otherApplication);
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
