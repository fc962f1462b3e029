package io.farwire.internal.runtime.os;

import io.farwire.verbs.Errno;

/** What the errors of system calls mean to Farwire. */
public final class Errnos {
    private Errnos() {}

    /** Whether a result of {@link Kernel#call} is this error. */
    static boolean is(long result, Errno errno) {
        return result == -errno.code();
    }

    /** Whether this machine is short of something or forbids the call, which says nothing about a peer. */
    public static boolean isLocal(Errno errno) {
        return switch (errno) {
            case EPERM, EBADF, ENOMEM, EACCES, ENFILE, EMFILE, EFBIG, ENOSPC, ENOSYS, ENOBUFS, ETOOMANYREFS -> true;
            default -> false;
        };
    }

    /** The cause and, where there is one, the fix. */
    public static String advice(Errno errno) {
        return switch (errno) {
            case EPERM -> "The operation is not permitted. Check the firewall and the container's security profile.";
            case EINTR -> "A signal interrupted the call.";
            case EBADF -> "The descriptor is closed.";
            case EAGAIN -> "The other side is not ready. Try again.";
            case ENOMEM -> "The kernel has no memory to give. Check the memory limit and vm.max_map_count.";
            case EACCES ->
                "Permission is denied. Check the security profile; a port below 1024 needs CAP_NET_BIND_SERVICE.";
            case EINVAL -> "The kernel does not accept an argument.";
            case ENFILE -> "The machine has run out of file descriptors. Raise fs.file-max.";
            case EMFILE ->
                "The process has run out of file descriptors. Raise 'ulimit -n', or LimitNOFILE= under systemd.";
            case EFBIG -> "The file would be too large. Raise 'ulimit -f'.";
            case ENOSPC -> "A kernel limit is reached. Raise fs.epoll.max_user_watches.";
            case EPIPE -> "The peer has closed the connection.";
            case ENOSYS -> "The kernel lacks this call, or a security profile hides it.";
            case EAFNOSUPPORT -> "This machine has no such address family. Use IPv4, or enable IPv6.";
            case EADDRINUSE -> "Something already listens there. Stop it, or choose another port.";
            case EADDRNOTAVAIL -> "This machine has no such address, or no free port on it. See 'ip address'.";
            case ENETDOWN -> "The network is down. See 'ip link'.";
            case ENETUNREACH -> "There is no route to that network. See 'ip route'.";
            case ECONNABORTED -> "The connection was aborted.";
            case ECONNRESET -> "The peer reset the connection.";
            case ENOBUFS -> "The kernel has no memory for sockets.";
            case ENOTCONN -> "The socket is not connected.";
            case ETOOMANYREFS -> "Too many descriptors are being passed at once. Raise 'ulimit -n'.";
            case ETIMEDOUT -> "The peer did not answer in time. Check that its host is up, and any firewall between.";
            case ECONNREFUSED -> "Nothing listens there. Check the port, and that the listener has started.";
            case EHOSTDOWN -> "The host is down.";
            case EHOSTUNREACH -> "The host does not answer. Check that it is up, and any firewall between.";
            case EINPROGRESS -> "The connection is still being made.";

            default -> "";
        };
    }
}
