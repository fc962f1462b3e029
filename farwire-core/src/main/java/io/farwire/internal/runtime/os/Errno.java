package io.farwire.internal.runtime.os;

import java.util.Arrays;

/** The errors that callers tell apart or that have a known fix, by their numbers on Linux. */
public enum Errno {
    EPERM(1, "The operation is not permitted. Check the firewall and the container's security profile."),
    EINTR(4, "A signal interrupted the call."),
    EBADF(9, "The descriptor is closed."),
    EAGAIN(11, "The other side is not ready. Try again."),
    ENOMEM(12, "The kernel has no memory to give. Check the memory limit and vm.max_map_count."),
    EACCES(13, "Permission is denied. Check the security profile; a port below 1024 needs CAP_NET_BIND_SERVICE."),
    EINVAL(22, "The kernel does not accept an argument."),
    ENFILE(23, "The machine has run out of file descriptors. Raise fs.file-max."),
    EMFILE(24, "The process has run out of file descriptors. Raise 'ulimit -n', or LimitNOFILE= under systemd."),
    EFBIG(27, "The file would be too large. Raise 'ulimit -f'."),
    ENOSPC(28, "A kernel limit is reached. Raise fs.epoll.max_user_watches."),
    EPIPE(32, "The peer has closed the connection."),
    ENOSYS(38, "The kernel lacks this call, or a security profile hides it."),
    EAFNOSUPPORT(97, "This machine has no such address family. Use IPv4, or enable IPv6."),
    EADDRINUSE(98, "Something already listens there. Stop it, or choose another port."),
    EADDRNOTAVAIL(99, "This machine has no such address, or no free port on it. See 'ip address'."),
    ENETDOWN(100, "The network is down. See 'ip link'."),
    ENETUNREACH(101, "There is no route to that network. See 'ip route'."),
    ECONNABORTED(103, "The connection was aborted."),
    ECONNRESET(104, "The peer reset the connection."),
    ENOBUFS(105, "The kernel has no memory for sockets."),
    ENOTCONN(107, "The socket is not connected."),
    ETOOMANYREFS(109, "Too many descriptors are being passed at once. Raise 'ulimit -n'."),
    ETIMEDOUT(110, "The peer did not answer in time. Check that its host is up, and any firewall between."),
    ECONNREFUSED(111, "Nothing listens there. Check the port, and that the listener has started."),
    EHOSTDOWN(112, "The host is down."),
    EHOSTUNREACH(113, "The host does not answer. Check that it is up, and any firewall between."),
    EINPROGRESS(115, "The connection is still being made."),
    OTHER(0, "");

    private final int number;
    private final String advice;

    Errno(int number, String advice) {
        this.number = number;
        this.advice = advice;
    }

    static Errno of(int number) {
        return Arrays.stream(values())
                .filter(errno -> errno.number == number)
                .findFirst()
                .orElse(OTHER);
    }

    int number() {
        return number;
    }

    /** Whether a result of {@link Kernel#call} is this error. */
    boolean is(long result) {
        return result == -number;
    }

    /** Whether this machine is short of something or forbids the call, which says nothing about a peer. */
    public boolean isLocal() {
        return switch (this) {
            case EPERM, EBADF, ENOMEM, EACCES, ENFILE, EMFILE, EFBIG, ENOSPC, ENOSYS, ENOBUFS, ETOOMANYREFS -> true;
            default -> false;
        };
    }

    /** The cause and, where there is one, the fix. */
    public String advice() {
        return advice;
    }
}
