package io.farwire.verbs.internal;

import io.farwire.verbs.internal.SystemStructs.SockaddrIn;
import io.farwire.verbs.internal.SystemStructs.SockaddrIn6;
import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Converts between {@link InetSocketAddress} and {@code struct sockaddr}. */
public final class SocketAddresses {
    private SocketAddresses() {}

    /** The address of a {@code sockaddr} that lives as long as the arena. */
    public static long toNative(InetSocketAddress address, Arena arena) {
        InetAddress host = address.getAddress();
        if (host == null) {
            throw new IllegalArgumentException("The host name in " + address + " is not resolved.");
        }
        byte[] port = ByteBuffer.allocate(Short.BYTES)
                .putShort((short) address.getPort())
                .array();
        long struct = SockaddrIn6.TYPE.allocate(arena);
        if (host instanceof Inet6Address v6) {
            SockaddrIn6.SIN6_FAMILY.set(struct, Constants.AF_INET6);
            SockaddrIn6.SIN6_PORT.set(struct, port);
            SockaddrIn6.SIN6_ADDR.set(struct, host.getAddress());
            SockaddrIn6.SIN6_SCOPE_ID.set(struct, v6.getScopeId());
        } else {
            SockaddrIn.SIN_FAMILY.set(struct, Constants.AF_INET);
            SockaddrIn.SIN_PORT.set(struct, port);
            SockaddrIn.SIN_ADDR.set(struct, host.getAddress());
        }
        return struct;
    }

    /** Empty unless the struct holds an IPv4 or IPv6 address. */
    public static Optional<InetSocketAddress> fromNative(long struct) {
        return switch (SockaddrIn.SIN_FAMILY.get(struct)) {
            case Constants.AF_INET ->
                Optional.of(socket(host(SockaddrIn.SIN_ADDR.get(struct), 0), SockaddrIn.SIN_PORT.get(struct)));
            case Constants.AF_INET6 ->
                Optional.of(socket(
                        host(SockaddrIn6.SIN6_ADDR.get(struct), SockaddrIn6.SIN6_SCOPE_ID.get(struct)),
                        SockaddrIn6.SIN6_PORT.get(struct)));
            default -> Optional.empty();
        };
    }

    /** The address with these 4 or 16 bytes; a scope of 0 is none. */
    public static InetAddress host(byte[] bytes, int scope) {
        try {
            return scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("An IP address has 4 or 16 bytes, not " + bytes.length + ".", e);
        }
    }

    private static InetSocketAddress socket(InetAddress host, byte[] port) {
        return new InetSocketAddress(
                host, Short.toUnsignedInt(ByteBuffer.wrap(port).getShort()));
    }
}
