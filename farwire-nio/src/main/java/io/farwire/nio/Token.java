package io.farwire.nio;

import io.farwire.internal.os.OsException;
import io.farwire.internal.os.Sockets;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Proves that a side connection and a TCP connection join the same two processes. The client picks a challenge and
 * sends it through the side. The server writes its hash and a secret of its own on the TCP socket, which a stranger at
 * the side door cannot make a plain server do. The client returns the secret through the side.
 */
final class Token {
    static final int CHALLENGE_BYTES = 16;
    static final int SECRET_BYTES = 16;

    private static final int HASH_BYTES = 16;
    private static final int BYTES = HASH_BYTES + SECRET_BYTES;
    private static final byte[] NO_SECRET = {};

    /** A hash, so that no stranger can choose the bytes that a server writes. */
    private final byte[] hash;

    Token(byte[] challenge) {
        try {
            hash = Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(challenge), HASH_BYTES);
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** The first write on a new socket, and so small that it leaves whole, in one segment. */
    void writeTo(SocketChannel tcp, byte[] secret) throws IOException {
        if (tcp.write(ByteBuffer.allocate(BYTES).put(hash).put(secret).flip()) != BYTES) {
            throw new SocketException("A new socket had no room for the token.");
        }
    }

    /**
     * Looks at the start of a stream, and takes it only if it is this token.
     *
     * @return the secret; no bytes if the stream starts otherwise; null if it has not started
     */
    byte @Nullable [] takeFrom(int descriptor, Sockets calls) throws SocketException {
        try {
            byte[] first = calls.peek(descriptor, BYTES);
            if (first == null) {
                return null;
            }
            if (first.length < BYTES || !MessageDigest.isEqual(hash, Arrays.copyOf(first, HASH_BYTES))) {
                return NO_SECRET;
            }
            try (Arena arena = Arena.ofConfined()) {
                calls.receive(descriptor, arena.allocate(BYTES), 0, BYTES);
            }
            return Arrays.copyOfRange(first, HASH_BYTES, BYTES);
        } catch (OsException failure) {
            throw new SocketException("Connection reset", failure);
        }
    }
}
