package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.spi.SystemCalls;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The calls that only adapters make, for the thread of the {@link Sockets} that it is made from. */
public final class AdapterCalls implements SystemCalls {

    private static final int RLIMIT_NOFILE = 7;
    private static final int F_DUPFD_CLOEXEC = 1030;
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

    private final Sockets sockets;
    private final Kernel kernel;
    private final MemorySegment scratch;

    public AdapterCalls(Sockets sockets) {
        this.sockets = sockets;
        kernel = sockets.kernel;
        scratch = kernel.scratch;
    }

    @Override
    public void setHopLimit(int socket, int hops) throws OsException {
        Kernel.check(Syscall.SETSOCKOPT, set(socket, IPPROTO_IP, IP_TTL, hops));
        // An IPv4 socket refuses this one.
        set(socket, IPPROTO_IPV6, IPV6_UNICAST_HOPS, hops);
    }

    @Override
    public void saveSyns(int listener) throws OsException {
        Kernel.check(Syscall.SETSOCKOPT, set(listener, IPPROTO_TCP, TCP_SAVE_SYN, 1));
    }

    @Override
    public int synHopLimit(int socket) {
        if (get(socket, IPPROTO_TCP, TCP_SAVED_SYN, MAX_VALUE_BYTES) <= IPV4_TTL_OFFSET) {
            return NO_HOP_LIMIT;
        }
        boolean isIpv6 = Byte.toUnsignedInt(scratch.get(JAVA_BYTE, 0)) >> 4 == 6;
        return Byte.toUnsignedInt(scratch.get(JAVA_BYTE, isIpv6 ? IPV6_HOP_LIMIT_OFFSET : IPV4_TTL_OFFSET));
    }

    @Override
    public boolean isConnected(int socket) {
        return sockets.isConnected(socket);
    }

    @Override
    public byte @Nullable [] peek(int socket, int most) throws OsException {
        long count = receive(socket, most, Sockets.MSG_PEEK);
        return Errnos.is(count, Errno.EAGAIN)
                ? null
                : scratch.asSlice(0, Kernel.check(Syscall.RECVFROM, count)).toArray(JAVA_BYTE);
    }

    @Override
    public void skip(int socket, int bytes) throws OsException {
        Kernel.check(Syscall.RECVFROM, receive(socket, bytes, 0));
    }

    private long receive(int socket, int most, int flags) {
        long size = Math.min(most, MAX_VALUE_BYTES);
        return kernel.call(Syscall.RECVFROM, socket, scratch.address(), size, flags | Sockets.MSG_DONTWAIT, 0);
    }

    @Override
    public int descriptorLimit() {
        long result = kernel.call(Syscall.PRLIMIT64, 0, RLIMIT_NOFILE, 0, scratch.address(), 0);
        long soft = result < 0 ? 0 : scratch.get(JAVA_LONG, 0);
        return soft < 0 ? Integer.MAX_VALUE : (int) Math.min(soft, Integer.MAX_VALUE);
    }

    @Override
    public int lowestFreeDescriptor(int open) {
        long copy = kernel.call(Syscall.FCNTL, open, F_DUPFD_CLOEXEC, 0, 0, 0);
        if (copy < 0) {
            return Integer.MAX_VALUE;
        }
        Kernel.close((int) copy);
        return (int) copy;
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
