package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.Errno;
import io.farwire.verbs.libc.SocketAddresses;
import java.lang.foreign.MemorySegment;

/**
 * Unix sockets in the abstract namespace, for the thread of the {@link Sockets} that they are made from.
 *
 * <p>Dropping the last reference to a descriptor that an unauthenticated peer passed can block for as long as the unauthenticated peer likes.
 * So input is looked at before it is taken, and a socket that may hold such input is closed off the loop.
 */
public final class UnixSockets {
    public static final int NONE = -1;

    /** From {@link #drain}: the peer has closed. */
    public static final int END = -1;

    /** From {@link #drain}: the peer has passed a descriptor, which is left in the socket. */
    public static final int DESCRIPTOR_PASSED = -2;

    private static final int SCM_RIGHTS = 1;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int SHUT_RD = 0;
    private static final int MSG_CTRUNC = 8;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;

    // The scratch memory holds a struct msghdr, its one iovec, a cmsghdr with one descriptor, and the data.
    private static final long MSG_NAME = 0;
    private static final long MSG_NAMELEN = 8;
    private static final long MSG_IOV = 16;
    private static final long MSG_IOVLEN = 24;
    private static final long MSG_CONTROL = 32;
    private static final long MSG_CONTROLLEN = 40;
    private static final long MSG_FLAGS = 48;
    private static final long IOV_BASE = 56;
    private static final long IOV_LEN = 64;
    private static final long CMSG_LEN = 72;
    private static final long CMSG_LEVEL = 80;
    private static final long CMSG_TYPE = 84;
    private static final long CMSG_DATA = 88;
    private static final long DATA = 96;
    private static final int CONTROL_BYTES = 20;
    private static final int MAX_DATA_BYTES = 128;

    private final Sockets sockets;
    private final Kernel kernel;
    private final MemorySegment scratch;

    public UnixSockets(Sockets sockets) {
        this.sockets = sockets;
        this.kernel = sockets.kernel;
        this.scratch = kernel.scratch;
    }

    public int listen(String name, int backlog) throws OsException {
        return sockets.open(SocketAddresses.AF_UNIX, socket -> {
            kernel.require(Syscall.BIND, socket, scratch.address(), SocketAddresses.writeAbstract(name, scratch), 0, 0);
            kernel.require(Syscall.LISTEN, socket, backlog, 0, 0, 0);
        });
    }

    /** It succeeds or fails at once, and the socket can send before it has been accepted. */
    public int connect(String name) throws OsException {
        return sockets.open(SocketAddresses.AF_UNIX, socket -> {
            int length = SocketAddresses.writeAbstract(name, scratch);
            kernel.require(Syscall.CONNECT, socket, scratch.address(), length, 0, 0);
        });
    }

    /** The next connection, or {@link #NONE}. */
    public int accept(int listener) throws OsException {
        long socket = kernel.call(Syscall.ACCEPT4, listener, 0, 0, Sockets.FLAGS, 0);
        return Errnos.is(socket, Errno.EAGAIN) ? NONE : (int) Kernel.check(Syscall.ACCEPT4, socket);
    }

    /** Makes later connects fail. Those that already wait can still be accepted. */
    public void refuseCallers(int listener) {
        kernel.call(Syscall.SHUTDOWN, listener, SHUT_RD, 0, 0, 0);
    }

    /** Sends a few bytes with a descriptor, which stays open here too. */
    public void send(int socket, byte[] data, int descriptor) throws OsException {
        describe(data.length, CONTROL_BYTES);
        MemorySegment.copy(data, 0, scratch, JAVA_BYTE, DATA, data.length);
        scratch.set(JAVA_LONG, CMSG_LEN, CONTROL_BYTES);
        scratch.set(JAVA_INT, CMSG_LEVEL, Sockets.SOL_SOCKET);
        scratch.set(JAVA_INT, CMSG_TYPE, SCM_RIGHTS);
        scratch.set(JAVA_INT, CMSG_DATA, descriptor);
        kernel.require(Syscall.SENDMSG, socket, scratch.address(), Sockets.MSG_DONTWAIT | Sockets.MSG_NOSIGNAL, 0, 0);
    }

    /** The first bytes that wait, which stay there. There are none if the peer has gone. */
    public byte[] peekData(int socket, int most) throws OsException {
        return scratch.asSlice(DATA, Math.max(0, unlessLocal(Syscall.RECVMSG, peek(socket, most, 0))))
                .toArray(JAVA_BYTE);
    }

    /** A copy of the descriptor that came with the first bytes, for the caller to close. */
    public Passed peekDescriptor(int socket, int bytes) throws OsException {
        Kernel.check(Syscall.RECVMSG, peek(socket, bytes, CONTROL_BYTES));
        boolean found = scratch.get(JAVA_LONG, MSG_CONTROLLEN) >= CONTROL_BYTES
                && scratch.get(JAVA_INT, CMSG_LEVEL) == Sockets.SOL_SOCKET
                && scratch.get(JAVA_INT, CMSG_TYPE) == SCM_RIGHTS;
        if (!found && isTruncated()) {
            // The kernel does not say why it could not make the copy. With descriptors to spare, it was forbidden to.
            Kernel.close((int) kernel.require(Syscall.FCNTL, socket, F_DUPFD_CLOEXEC, 0, 0, 0));
            throw new OsException(Syscall.RECVMSG, Errno.EACCES.code());
        }
        int descriptor = found ? scratch.get(JAVA_INT, CMSG_DATA) : NONE;
        try {
            return new Passed(descriptor, found && !isTruncated());
        } catch (OutOfMemoryError thrown) {
            // The socket still holds the file, so this is not the last reference.
            Kernel.close(descriptor);
            throw thrown;
        }
    }

    /** A descriptor from a peer, or {@link #NONE}, and whether exactly one was passed. */
    public record Passed(int descriptor, boolean isOnlyOne) {}

    /** Takes bytes that have been looked at. */
    public void skip(int socket, int bytes) throws OsException {
        long data = scratch.address() + DATA;
        unlessLocal(
                Syscall.RECVFROM,
                kernel.callLightly(Syscall.RECVFROM, scratch, socket, data, bytes, Sockets.MSG_DONTWAIT));
    }

    /** Drops some input, and answers as {@link #waiting} does. */
    public int drain(int socket) throws OsException {
        int count = waiting(socket);
        if (count > 0) {
            skip(socket, count);
        }
        return count;
    }

    /** How many bytes are safe to take, or {@link #END} or {@link #DESCRIPTOR_PASSED}. */
    public int waiting(int socket) throws OsException {
        long count = unlessLocal(Syscall.RECVMSG, peek(socket, MAX_DATA_BYTES, 0));
        if (count <= 0) {
            return Errnos.is(count, Errno.EAGAIN) || Errnos.is(count, Errno.EINTR) ? 0 : END;
        }
        return isTruncated() ? DESCRIPTOR_PASSED : (int) count;
    }

    /** Makes the other end readable, unless it already is, or is gone, which this end's input will show. */
    public void ring(int socket) throws OsException {
        scratch.set(JAVA_BYTE, DATA, (byte) 0);
        long flags = Sockets.MSG_DONTWAIT | Sockets.MSG_NOSIGNAL;
        unlessLocal(
                Syscall.SENDTO,
                kernel.callLightly(Syscall.SENDTO, scratch, socket, scratch.address() + DATA, 1, flags));
    }

    /** Lets through the results that tell of the peer: bytes, none yet, or that it has gone. */
    private static long unlessLocal(Syscall call, long result) throws OsException {
        boolean ofPeer = Errnos.is(result, Errno.EAGAIN)
                || Errnos.is(result, Errno.EINTR)
                || Errnos.is(result, Errno.EPIPE)
                || Errnos.is(result, Errno.ECONNRESET)
                || Errnos.is(result, Errno.ECONNREFUSED)
                || Errnos.is(result, Errno.ENOTCONN);
        return ofPeer ? result : Kernel.check(call, result);
    }

    private long peek(int socket, int dataBytes, int controlBytes) {
        describe(dataBytes, controlBytes);
        long flags = Sockets.MSG_PEEK | Sockets.MSG_DONTWAIT | MSG_CMSG_CLOEXEC;
        return kernel.callLightly(Syscall.RECVMSG, scratch, socket, scratch.address(), flags, 0);
    }

    private boolean isTruncated() {
        return (scratch.get(JAVA_INT, MSG_FLAGS) & MSG_CTRUNC) != 0;
    }

    private void describe(int dataBytes, int controlBytes) {
        scratch.set(JAVA_LONG, MSG_NAME, 0);
        scratch.set(JAVA_LONG, MSG_NAMELEN, 0);
        scratch.set(JAVA_LONG, MSG_IOV, scratch.address() + IOV_BASE);
        scratch.set(JAVA_LONG, MSG_IOVLEN, 1);
        scratch.set(JAVA_LONG, MSG_CONTROL, controlBytes == 0 ? 0 : scratch.address() + CMSG_LEN);
        scratch.set(JAVA_LONG, MSG_CONTROLLEN, controlBytes);
        scratch.set(JAVA_LONG, MSG_FLAGS, 0);
        scratch.set(JAVA_LONG, IOV_BASE, scratch.address() + DATA);
        scratch.set(JAVA_LONG, IOV_LEN, Math.min(dataBytes, MAX_DATA_BYTES));
    }
}
