package io.farwire.internal.transport.rdma.device;

import io.farwire.verbs.libc.SocketAddresses;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/**
 * An entry of a port's address table.
 *
 * @param address the GID's 16 bytes, which are an {@code Inet4Address} if they have the form {@code ::ffff:a.b.c.d}.
 *     An iWARP card's own GID is only a MAC address, so its port lists its interface's IP addresses, all at index 0
 * @param interfaceName the network interface, or empty if there is none or it is not known
 */
public record Gid(int index, Type type, InetAddress address, String interfaceName) {
    public static final int BYTES = 16;

    /** The kind of packet that the entry sends. */
    public enum Type {
        /** Also what iWARP reports. */
        INFINIBAND,
        ROCE_V1,
        ROCE_V2,
        /** The library is too old to tell. */
        UNKNOWN
    }

    /** The 16 bytes of the GID that stands for {@code address}. */
    public static byte[] bytesOf(InetAddress address) {
        byte[] raw = address.getAddress();
        return raw.length == BYTES
                ? raw
                : ByteBuffer.allocate(BYTES).putLong(0).putInt(0xffff).put(raw).array();
    }

    /** The reverse of {@link #bytesOf}. */
    public static InetAddress addressOf(byte[] gid) {
        return SocketAddresses.host(gid, 0);
    }
}
