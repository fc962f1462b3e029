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

    public Greeting(long incarnation, int maxGrants, byte[] application) {
        if (application.length > MAX_BYTES) {
            throw new IllegalArgumentException("A greeting holds at most %d bytes, not %d. Send the rest as a message."
                    .formatted(MAX_BYTES, application.length));
        }
        this.incarnation = incarnation;
        this.maxGrants = maxGrants;
        this.application = application.clone();
    }

    /** Leaves {@code body} at whatever follows the greeting. */
    public static Greeting decode(ByteBuffer body) {
        long incarnation = body.getLong();
        int maxGrants = body.getInt();
        int length = body.getChar();
        Protocol.check(maxGrants > 0 && length <= MAX_BYTES, "a greeting that is out of range");
        byte[] application = new byte[length];
        body.get(application);
        return new Greeting(incarnation, maxGrants, application);
    }

    public byte[] encode() {
        return ByteBuffer.allocate(Long.BYTES + Integer.BYTES + Character.BYTES + application.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(incarnation)
                .putInt(maxGrants)
                .putChar((char) application.length)
                .put(application)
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
