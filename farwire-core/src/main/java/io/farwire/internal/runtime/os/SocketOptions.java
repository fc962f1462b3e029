package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;

/** Socket options that the JDK does not offer, for the thread of the {@link Sockets} that it is made from. */
public final class SocketOptions {
    /** For {@link #setHopLimit}: the system's own. From {@link #synHopLimit}: unknown. */
    public static final int NO_HOP_LIMIT = -1;

    private static final int SO_PEERCRED = 17;
    private static final int IPPROTO_IP = 0;
    private static final int IP_TTL = 2;
    private static final int IPPROTO_IPV6 = 41;
    private static final int IPV6_UNICAST_HOPS = 16;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_SAVE_SYN = 27;
    private static final int TCP_SAVED_SYN = 28;
    private static final long IPV4_TTL_OFFSET = 8;
    private static final long IPV6_HOP_LIMIT_OFFSET = 7;
    private static final int UCRED_BYTES = 12;
    /** The scratch memory holds an option's value, and then its length. */
    private static final int MAX_VALUE_BYTES = 240;

    /** A process and its user. The id is zero for a process in another PID namespace. */
    public record Credentials(int pid, int uid) {}

    private final Kernel kernel;
    private final MemorySegment scratch;

    public SocketOptions(Sockets sockets) {
        kernel = sockets.kernel;
        scratch = kernel.scratch;
    }

    /** Sets the TTL or hop limit of what a socket sends. An IPv6 socket may speak either version. */
    public void setHopLimit(int socket, int hops) throws OsException {
        Kernel.check(Syscall.SETSOCKOPT, set(socket, IPPROTO_IP, IP_TTL, hops));
        // An IPv4 socket refuses this one.
        set(socket, IPPROTO_IPV6, IPV6_UNICAST_HOPS, hops);
    }

    /** Makes a listener keep each connection's SYN, for {@link #synHopLimit}. */
    public void saveSyns(int listener) throws OsException {
        Kernel.check(Syscall.SETSOCKOPT, set(listener, IPPROTO_TCP, TCP_SAVE_SYN, 1));
    }

    /** The TTL or hop limit with which an accepted socket's SYN arrived. The kernel tells it only once. */
    public int synHopLimit(int socket) {
        if (get(socket, IPPROTO_TCP, TCP_SAVED_SYN, MAX_VALUE_BYTES) <= IPV4_TTL_OFFSET) {
            return NO_HOP_LIMIT;
        }
        boolean isIpv6 = Byte.toUnsignedInt(scratch.get(JAVA_BYTE, 0)) >> 4 == 6;
        return Byte.toUnsignedInt(scratch.get(JAVA_BYTE, isIpv6 ? IPV6_HOP_LIMIT_OFFSET : IPV4_TTL_OFFSET));
    }

    /** Who listens at the other end of a Unix socket that has connected. */
    public Credentials peerCredentials(int socket) throws OsException {
        Kernel.check(Syscall.GETSOCKOPT, get(socket, Sockets.SOL_SOCKET, SO_PEERCRED, UCRED_BYTES));
        return new Credentials(scratch.get(JAVA_INT, 0), scratch.get(JAVA_INT, Integer.BYTES));
    }

    private long set(int socket, int level, int option, int value) {
        scratch.set(JAVA_INT, 0, value);
        return kernel.call(Syscall.SETSOCKOPT, socket, level, option, scratch.address(), Integer.BYTES);
    }

    /** Returns the value's length, or minus the errno. */
    private long get(int socket, int level, int option, int bytes) {
        scratch.set(JAVA_INT, MAX_VALUE_BYTES, bytes);
        long value = scratch.address();
        long result = kernel.call(Syscall.GETSOCKOPT, socket, level, option, value, value + MAX_VALUE_BYTES);
        return result < 0 ? result : scratch.get(JAVA_INT, MAX_VALUE_BYTES);
    }
}
