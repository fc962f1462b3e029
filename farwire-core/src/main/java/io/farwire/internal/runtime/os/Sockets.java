package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.verbs.Errno;
import io.farwire.verbs.libc.SocketAddresses;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Calls on stream sockets, which never block and are closed on exec. One thread at a time may use an instance. */
public final class Sockets {
    /** What {@link #receive} answers once the peer has closed. */
    public static final int END = -1;

    static final int FLAGS = Kernel.CLOSE_ON_EXEC | Kernel.NON_BLOCKING;
    static final int SOL_SOCKET = 1;
    static final int SO_REUSEADDR = 2;
    static final int IPPROTO_TCP = 6;
    static final int IPPROTO_IPV6 = 41;
    static final int MSG_PEEK = 2;
    static final int MSG_DONTWAIT = 0x40;
    static final int MSG_NOSIGNAL = 0x4000;

    private static final int SOCK_STREAM = 1;
    private static final int SO_ERROR = 4;
    private static final int SO_LINGER = 13;
    private static final int TCP_NODELAY = 1;
    private static final int IPV6_V6ONLY = 26;
    private static final int MSG_TRUNC = 0x20;
    /** Where in the scratch memory a call's length argument lies, past any address. */
    private static final long LENGTH = 128;

    /** A connection that has come in. */
    public record Accepted(int socket, InetSocketAddress peer) {}

    /** Makes a new socket ready for use. */
    interface Setup {
        void apply(int socket) throws OsException;
    }

    final Kernel kernel = new Kernel();
    private final MemorySegment scratch = kernel.scratch;

    /** The instance for a loop's thread. */
    public static Sockets of(EventLoop loop) {
        return loop.local(Sockets.class, Sockets::new);
    }

    /** A TCP socket to {@link #listen} with. The IPv6 wildcard takes IPv4 too, and accepted sockets inherit TCP_NODELAY. */
    public int openListener(InetSocketAddress address) throws OsException {
        return open(SocketAddresses.family(address), socket -> {
            setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
            setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
            if (SocketAddresses.family(address) == SocketAddresses.AF_INET6) {
                setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
            }
        });
    }

    public void listen(int socket, InetSocketAddress address, int backlog) throws OsException {
        kernel.require(Syscall.BIND, socket, scratch.address(), SocketAddresses.write(address, scratch), 0, 0);
        kernel.require(Syscall.LISTEN, socket, backlog, 0, 0, 0);
    }

    /** A TCP socket to {@link #connect} with. */
    public int openClient(InetSocketAddress address) throws OsException {
        return open(SocketAddresses.family(address), socket -> setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1));
    }

    /** Starts a TCP connect. Once the socket is ready, {@link #finishConnect} tells how it went. */
    public void connect(int socket, @Nullable InetSocketAddress from, InetSocketAddress address) throws OsException {
        if (from != null) {
            bindSource(socket, from, address);
        }
        int length = SocketAddresses.write(address, scratch);
        long result = kernel.call(Syscall.CONNECT, socket, scratch.address(), length, 0, 0);
        if (!Errnos.is(result, Errno.EINPROGRESS)) {
            Kernel.check(Syscall.CONNECT, result);
        }
    }

    private void bindSource(int socket, InetSocketAddress from, InetSocketAddress to) throws OsException {
        // A wildcard of either family means any address, but the kernel wants the socket's own.
        String any = SocketAddresses.family(to) == SocketAddresses.AF_INET6 ? "::" : "0.0.0.0";
        boolean wildcard = from.getAddress().isAnyLocalAddress();
        int length = SocketAddresses.write(wildcard ? new InetSocketAddress(any, from.getPort()) : from, scratch);
        kernel.require(Syscall.BIND, socket, scratch.address(), length, 0, 0);
    }

    public void finishConnect(int socket) throws OsException {
        Kernel.check(Syscall.CONNECT, -getOption(socket, SOL_SOCKET, SO_ERROR));
    }

    /** The next TCP connection, or null if none waits. */
    public @Nullable Accepted accept(int listener) throws OsException {
        long socket = kernel.call(
                Syscall.ACCEPT4, listener, scratch.address(), length(SocketAddresses.MAX_INET_BYTES), FLAGS, 0);
        if (Errnos.is(socket, Errno.EAGAIN) || Errnos.is(socket, Errno.ECONNABORTED)) {
            return null;
        }
        int accepted = (int) Kernel.check(Syscall.ACCEPT4, socket);
        try {
            return new Accepted(accepted, SocketAddresses.read(scratch));
        } catch (OutOfMemoryError thrown) {
            close(accepted);
            throw thrown;
        }
    }

    public InetSocketAddress localAddress(int socket) throws OsException {
        kernel.require(Syscall.GETSOCKNAME, socket, scratch.address(), length(SocketAddresses.MAX_INET_BYTES), 0, 0);
        return SocketAddresses.read(scratch);
    }

    /** Returns how many bytes came, which may be none, or {@link #END}. */
    public int receive(int socket, MemorySegment memory, long offset, int length) throws OsException {
        long address = addressOf(memory, offset, length);
        long count = kernel.call(Syscall.RECVFROM, memory, socket, address, length, MSG_DONTWAIT, 0, 0);
        return count == 0 ? END : moved(Syscall.RECVFROM, count);
    }

    /** As {@link #receive}, but it never allocates, and a failure looks like no bytes. A lost peer then shows as the end. */
    public int tryReceive(int socket, MemorySegment memory, long offset, int length) {
        long address = addressOf(memory, offset, length);
        long count = Kernel.attempt(Syscall.RECVFROM, memory, socket, address, length, MSG_DONTWAIT, 0);
        return count == 0 ? END : (int) Math.max(0, count);
    }

    /** Returns how many bytes the kernel took, which may be none. */
    public int send(int socket, MemorySegment memory, long offset, int length) throws OsException {
        long address = addressOf(memory, offset, length);
        return moved(
                Syscall.SENDTO,
                kernel.callLightly(Syscall.SENDTO, memory, socket, address, length, MSG_DONTWAIT | MSG_NOSIGNAL));
    }

    private static long addressOf(MemorySegment memory, long offset, int length) {
        return memory.address() + Objects.checkFromIndexSize(offset, length, memory.byteSize());
    }

    private static int moved(Syscall call, long result) throws OsException {
        return Errnos.is(result, Errno.EAGAIN) || Errnos.is(result, Errno.EINTR) ? 0 : (int) Kernel.check(call, result);
    }

    /** True until the connection is reset or times out, even if the peer has closed. */
    public boolean isConnected(int socket) {
        return Kernel.attempt(
                        Syscall.GETPEERNAME,
                        scratch,
                        socket,
                        scratch.address(),
                        length(SocketAddresses.MAX_INET_BYTES),
                        0,
                        0)
                == 0;
    }

    /** Makes closing discard what is unsent, and reset the connection. */
    public void resetOnClose(int socket) {
        scratch.set(JAVA_INT, 0, 1);
        scratch.set(JAVA_INT, Integer.BYTES, 0);
        kernel.call(Syscall.SETSOCKOPT, socket, SOL_SOCKET, SO_LINGER, scratch.address(), 2 * Integer.BYTES);
    }

    /** Drops what a TCP socket has received, without copying it. */
    public void discardInput(int socket) {
        Kernel.attempt(Syscall.RECVFROM, MemorySegment.NULL, socket, 0, 1 << 30, MSG_TRUNC | MSG_DONTWAIT, 0);
    }

    /** Closes a descriptor of any kind. Any thread. */
    public static void close(int descriptor) {
        Kernel.close(descriptor);
    }

    int open(int family, Setup setup) throws OsException {
        int socket = (int) kernel.require(Syscall.SOCKET, family, SOCK_STREAM | FLAGS, 0, 0, 0);
        try {
            setup.apply(socket);
            return socket;
        } catch (OsException | RuntimeException | Error failure) {
            close(socket);
            throw failure;
        }
    }

    void setOption(int socket, int level, int option, int value) throws OsException {
        scratch.set(JAVA_INT, 0, value);
        kernel.require(Syscall.SETSOCKOPT, socket, level, option, scratch.address(), Integer.BYTES);
    }

    int getOption(int socket, int level, int option) throws OsException {
        kernel.require(Syscall.GETSOCKOPT, socket, level, option, scratch.address(), length(Integer.BYTES));
        return scratch.get(JAVA_INT, 0);
    }

    private long length(int bytes) {
        scratch.set(JAVA_INT, LENGTH, bytes);
        return scratch.address() + LENGTH;
    }
}
