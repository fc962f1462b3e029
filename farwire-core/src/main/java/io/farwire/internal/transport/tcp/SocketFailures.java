package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.os.Errnos;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.verbs.Errno;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Locale;

/** Gives a socket's failure its code, the same for native calls and the JDK's. */
final class SocketFailures {
    private SocketFailures() {}

    static FarwireException ofListen(InetSocketAddress address, Exception cause) {
        Code code = switch (errno(cause)) {
            case EADDRINUSE -> Code.ADDRESS_IN_USE;
            case EADDRNOTAVAIL, EAFNOSUPPORT, EINVAL -> Code.BAD_ADDRESS;
            case EACCES -> isAboutAddress(cause) ? Code.BAD_ADDRESS : Code.LOCAL_ERROR;
            default -> Code.LOCAL_ERROR;
        };
        return failure(code, "Could not listen on", address, cause);
    }

    static FarwireException ofAccept(InetSocketAddress address, Exception cause) {
        return failure(Code.LOCAL_ERROR, "Could not accept a connection on", address, cause);
    }

    static FarwireException ofConnect(InetSocketAddress address, Exception cause) {
        Code code = switch (errno(cause)) {
            case ECONNREFUSED -> Code.REFUSED;
            case EHOSTUNREACH, EHOSTDOWN -> Code.UNREACHABLE;
            case ENETUNREACH, ENETDOWN -> Code.NO_ROUTE;
            case EACCES, EPERM -> isAboutAddress(cause) ? Code.NO_ROUTE : Code.LOCAL_ERROR;
            case ETIMEDOUT -> Code.TIMED_OUT;
            case EADDRNOTAVAIL, EAFNOSUPPORT, EINVAL -> Code.BAD_ADDRESS;
            case ECONNRESET, ECONNABORTED, EPIPE -> Code.PEER_LOST;
            default -> Code.LOCAL_ERROR;
        };
        return failure(code, "Could not connect to", address, cause);
    }

    static FarwireException ofAdmit(InetSocketAddress peer, Exception cause) {
        return failure(Code.LOCAL_ERROR, "Could not take the connection from", peer, cause);
    }

    static FarwireException ofTransfer(InetSocketAddress peer, Exception cause) {
        return Errnos.isLocal(errno(cause))
                ? failure(Code.LOCAL_ERROR, "This end could not keep up its connection to", peer, cause)
                : failure(Code.PEER_LOST, "Lost the connection to", peer, cause);
    }

    private static boolean isAboutAddress(Exception cause) {
        return !(cause instanceof OsException os) || os.isAboutAddress();
    }

    static FarwireException ended(InetSocketAddress peer) {
        return new FarwireException(
                Code.PEER_LOST,
                "The peer at " + UserText.address(peer)
                        + " closed its socket, or the connection broke. Its process may have ended.");
    }

    static FarwireException noMemory(Throwable cause) {
        return new FarwireException(Code.NO_MEMORY, "There is no memory for a socket's buffer. " + cause, cause);
    }

    static void requireResolved(InetSocketAddress address) throws FarwireException {
        if (address.isUnresolved()) {
            throw new FarwireException(
                    Code.BAD_ADDRESS, "The host " + address.getHostString() + " is unknown. Check its spelling.");
        }
    }

    private static FarwireException failure(Code code, String what, InetSocketAddress address, Exception cause) {
        String why = cause instanceof OsException
                ? cause.getMessage()
                : (cause.getMessage() == null ? cause : cause.getMessage()) + ". " + Errnos.advice(errno(cause));
        return new FarwireException(code, (what + " " + UserText.address(address) + ": " + why).strip(), cause);
    }

    /** The JDK keeps errno to itself, so its type and its text have to do. */
    static Errno errno(Exception failure) {
        String text = String.valueOf(failure.getMessage()).toLowerCase(Locale.ROOT);
        return switch (failure) {
            case OsException os -> os.errno();
            case ClosedChannelException _ -> Errno.EBADF;
            case UnsupportedAddressTypeException _, UnsupportedOperationException _ -> Errno.EAFNOSUPPORT;
            case Exception _ when text.contains("timed out") -> Errno.ETIMEDOUT;
            case Exception _ when text.contains("network is unreachable") -> Errno.ENETUNREACH;
            case Exception _ when text.contains("too many open files") -> Errno.EMFILE;
            case Exception _ when text.contains("no buffer space") -> Errno.ENOBUFS;
            case Exception _ when text.contains("cannot allocate memory") -> Errno.ENOMEM;
            case Exception _ when text.contains("not permitted") -> Errno.EPERM;
            case Exception _ when text.contains("not implemented") -> Errno.ENOSYS;
            case Exception _ when text.contains("permission denied") -> Errno.EACCES;
            case Exception _ when text.contains("invalid argument") -> Errno.EINVAL;
            case Exception _ when text.contains("reset") -> Errno.ECONNRESET;
            case BindException _ -> text.contains("assign") ? Errno.EADDRNOTAVAIL : Errno.EADDRINUSE;
            case NoRouteToHostException _ -> Errno.EHOSTUNREACH;
            case ConnectException _ -> Errno.ECONNREFUSED;
            default -> Errno.UNKNOWN;
        };
    }
}
