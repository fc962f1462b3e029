package io.farwire.verbs.libc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** {@code sockaddr_in}, {@code sockaddr_in6} and {@code sockaddr_un}. Each writer returns the struct's length. */
public final class SocketAddresses {
    public static final short AF_UNIX = 1;
    public static final short AF_INET = 2;
    public static final short AF_INET6 = 10;
    public static final int MAX_INET_BYTES = 28;

    private static final ValueLayout.OfChar NETWORK_CHAR = JAVA_CHAR.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int INET4_BYTES = 16;
    private static final long PORT = 2;
    private static final long INET4_HOST = 4;
    private static final long INET6_HOST = 8;
    private static final long INET6_SCOPE = 24;
    private static final int UNIX_PATH = 2;

    private SocketAddresses() {}

    public static short family(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
    }

    public static int write(InetSocketAddress address, MemorySegment struct) {
        byte[] host = address.getAddress().getAddress();
        struct.asSlice(0, MAX_INET_BYTES).fill((byte) 0);
        struct.set(JAVA_SHORT, 0, family(address));
        struct.set(NETWORK_CHAR, PORT, (char) address.getPort());
        if (address.getAddress() instanceof Inet6Address inet6) {
            MemorySegment.copy(host, 0, struct, JAVA_BYTE, INET6_HOST, host.length);
            struct.set(JAVA_INT, INET6_SCOPE, inet6.getScopeId());
            return MAX_INET_BYTES;
        }
        MemorySegment.copy(host, 0, struct, JAVA_BYTE, INET4_HOST, host.length);
        return INET4_BYTES;
    }

    /** The address of a struct that lives as long as the arena. */
    public static long toNative(InetSocketAddress address, Arena arena) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("The host name in " + address + " is not resolved.");
        }
        MemorySegment struct = arena.allocate(MAX_INET_BYTES, Long.BYTES);
        write(address, struct);
        return struct.address();
    }

    /** A name in the abstract namespace, which has no file and ends with its socket. */
    public static int writeAbstract(String name, MemorySegment struct) {
        byte[] path = ("\0" + name).getBytes(StandardCharsets.US_ASCII);
        struct.set(JAVA_SHORT, 0, AF_UNIX);
        MemorySegment.copy(path, 0, struct, JAVA_BYTE, UNIX_PATH, path.length);
        return UNIX_PATH + path.length;
    }

    /** An IPv4 peer of a dual-stack socket comes out as IPv4. */
    public static InetSocketAddress read(MemorySegment struct) {
        boolean inet6 = struct.get(JAVA_SHORT, 0) == AF_INET6;
        byte[] host = (inet6 ? struct.asSlice(INET6_HOST, 16) : struct.asSlice(INET4_HOST, 4)).toArray(JAVA_BYTE);
        int scope = inet6 ? struct.get(JAVA_INT, INET6_SCOPE) : 0;
        return new InetSocketAddress(host(host, scope), struct.get(NETWORK_CHAR, PORT));
    }

    /** Whether the struct holds an IPv4 or IPv6 address. */
    public static boolean isInet(MemorySegment struct) {
        return struct.get(JAVA_SHORT, 0) == AF_INET || struct.get(JAVA_SHORT, 0) == AF_INET6;
    }

    /** The address with these 4 or 16 bytes. A scope of 0 is none. */
    public static InetAddress host(byte[] bytes, int scope) {
        try {
            return scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalArgumentException(
                    "An IP address has 4 or 16 bytes, not " + bytes.length + ".", wrongLength);
        }
    }
}
