package io.farwire.nio.internal.upgrade;

import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.runtime.AddressPair;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A client's greeting at an upgrade listener: the TCP connection that it is about to make, and its challenge.
 *
 * @param ends as the client sees them
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record UpgradeRequest(AddressPair ends, byte[] challenge) {
    /** Starts the greeting, and is the whole of the server's answer. Its last byte is the version. */
    private static final byte[] MAGIC = {'F', 'W', 'N', 'I', 'O', 2};

    private static final int MAX_END_BYTES = 1 + 16 + Character.BYTES;

    static byte[] answer() {
        return MAGIC.clone();
    }

    /** Like {@link #decode}, it ignores what a later version may add at the end. */
    static boolean isAnswer(byte[] bytes) {
        return Arrays.equals(MAGIC, Arrays.copyOf(bytes, MAGIC.length));
    }

    public byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(MAGIC.length + Token.CHALLENGE_BYTES + 2 * MAX_END_BYTES);
        bytes.order(ByteOrder.LITTLE_ENDIAN).put(MAGIC).put(challenge);
        for (InetSocketAddress end : List.of(ends.local(), ends.remote())) {
            byte[] host = end.getAddress().getAddress();
            bytes.put((byte) host.length).put(host).putChar((char) end.getPort());
        }
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    /** Null if the greeting is anything else. */
    public static @Nullable UpgradeRequest decode(byte[] greeting) {
        ByteBuffer bytes = ByteBuffer.wrap(greeting).order(ByteOrder.LITTLE_ENDIAN);
        try {
            if (!isAnswer(take(bytes, MAGIC.length))) {
                return null;
            }
            byte[] challenge = take(bytes, Token.CHALLENGE_BYTES);
            return new UpgradeRequest(new AddressPair(takeEnd(bytes), takeEnd(bytes)), challenge);
        } catch (BufferUnderflowException | UnknownHostException _) {
            return null;
        }
    }

    private static InetSocketAddress takeEnd(ByteBuffer bytes) throws UnknownHostException {
        InetAddress host = InetAddress.getByAddress(take(bytes, Byte.toUnsignedInt(bytes.get())));
        return new InetSocketAddress(host, bytes.getChar());
    }

    private static byte[] take(ByteBuffer bytes, int count) {
        byte[] taken = new byte[count];
        bytes.get(taken);
        return taken;
    }
}
