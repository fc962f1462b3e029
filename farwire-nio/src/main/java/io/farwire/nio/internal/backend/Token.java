package io.farwire.nio.internal.backend;

import io.farwire.spi.SystemCalls;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Proves that a side connection and a TCP connection join the same two processes. The client picks a challenge and
 * sends it through the side. The server writes its hash and a secret of its own on the TCP socket, which an unauthenticated peer at
 * the upgrade listener cannot make a plain server do. The client returns the secret through the side.
 */
public final class Token {
    public static final int CHALLENGE_BYTES = 16;
    public static final int SECRET_BYTES = 16;

    /** Starts every token, so that a client also knows one that answers somebody else's challenge. */
    private static final byte[] MAGIC = HexFormat.of().parseHex("8946574e494f0d0a5be1c7a4936d20f8");

    private static final int HASH_BYTES = 16;
    private static final int SECRET_OFFSET = MAGIC.length + HASH_BYTES;
    private static final int BYTES = SECRET_OFFSET + SECRET_BYTES;
    private static final byte[] NO_SECRET = {};

    /** A hash, so that no unauthenticated peer can choose the bytes that a server writes. */
    private final byte[] hash;

    public Token(byte[] challenge) {
        try {
            hash = Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(challenge), HASH_BYTES);
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** The first write on a new socket, and so small that it leaves whole, in one segment. */
    public void writeTo(SocketChannel tcp, byte[] secret) throws IOException {
        if (tcp.write(ByteBuffer.allocate(BYTES)
                        .put(MAGIC)
                        .put(hash)
                        .put(secret)
                        .flip())
                != BYTES) {
            throw new SocketException("A new socket had no room for the token.");
        }
    }

    /**
     * Looks at the start of a stream, and takes it only if it is a token.
     *
     * @return the secret; no bytes if the stream starts with anything but this token; null if it has not started
     */
    public byte @Nullable [] takeFrom(int descriptor, SystemCalls calls) throws SocketException {
        try {
            byte[] first = calls.peek(descriptor, BYTES);
            if (first == null) {
                return null;
            }
            if (first.length < BYTES || !Arrays.equals(MAGIC, Arrays.copyOf(first, MAGIC.length))) {
                return NO_SECRET;
            }
            calls.skip(descriptor, BYTES);
            boolean isOurs = MessageDigest.isEqual(hash, Arrays.copyOfRange(first, MAGIC.length, SECRET_OFFSET));
            return isOurs ? Arrays.copyOfRange(first, SECRET_OFFSET, BYTES) : NO_SECRET;
        } catch (IOException failure) {
            throw new SocketException("Connection reset", failure);
        }
    }
}
