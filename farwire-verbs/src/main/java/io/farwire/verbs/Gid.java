package io.farwire.verbs;

import io.farwire.verbs.libc.SocketAddresses;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * A port's 128-bit address. On RoCE v2 it is an IP address, with IPv4 written as {@code ::ffff:a.b.c.d}.
 *
 * @param prefix the first eight bytes, most significant first
 * @param interfaceId the last eight
 */
public record Gid(long prefix, long interfaceId) {
    private static final int BYTES = 16;

    /** The GID with these 16 bytes. */
    public static Gid of(byte[] bytes) {
        Calls.inRange("length of a GID", bytes.length, BYTES, BYTES);
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Gid(buffer.getLong(), buffer.getLong());
    }

    /** The 16 bytes, in network order. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES).putLong(prefix).putLong(interfaceId).array();
    }

    /** The same bits as an IPv6 address, or as the IPv4 address that they map. */
    public InetAddress toInetAddress() {
        return SocketAddresses.host(toBytes(), 0);
    }

    @Override
    public String toString() {
        return toInetAddress().getHostAddress();
    }
}
