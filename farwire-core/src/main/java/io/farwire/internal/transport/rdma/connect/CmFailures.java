package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.verbs.Errno;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Tells the ways in which dialling and listening fail apart, each with its fix. */
public final class CmFailures {

    private CmFailures() {}

    static FarwireException ofEvent(InetSocketAddress target, CmEvent event) {
        Errno errno = Errno.of(-event.status());
        return switch (event.kind()) {
            // The neighbour did not answer ARP.
            case ADDRESS_ERROR -> errno == Errno.ETIMEDOUT ? unreachable(target) : ofDialling(target, errno, null);
            case ROUTE_ERROR ->
                errno == Errno.ETIMEDOUT
                        ? failure(
                                Code.TIMED_OUT,
                                "No path to %s was found in time. On InfiniBand, check that the subnet manager is running.",
                                target,
                                null)
                        : noRoute(target, null);
            case UNREACHABLE -> unreachable(target);
            case REJECTED -> rejected(target, event);
            // The same errno comes of a listener that accepts and at once closes, and of a queue pair that cannot be
            // brought up.
            case CONNECT_ERROR ->
                errno == Errno.EINVAL
                        ? failure(
                                Code.REJECTED,
                                "The listener at %s accepted the connection, but it could not be completed. Either the listener closed it at once, or this end's card refused the path. If that lasts, run 'farwire doctor --self-test'.",
                                target,
                                null)
                        : ofDialling(target, errno, null);
            case DISCONNECTED -> RdmaFailures.peerLeft();
            default -> ofDialling(target, errno, null);
        };
    }

    private static FarwireException rejected(InetSocketAddress target, CmEvent event) {
        byte[] data = event.privateData();
        if (!Arrays.equals(data, new byte[data.length])) {
            return Rejection.read(data);
        }
        if (event.status() == CmEvent.REJECTED_BY_PEER) {
            return turnedAway(target);
        }
        // On iWARP the status is a negated errno.
        if (event.status() == CmEvent.NO_LISTENER || event.status() <= 0) {
            return refused(target, null);
        }
        return failure(
                Code.LINK_FAILED,
                "The connection manager at %s rejected the connection, with InfiniBand's reason " + event.status()
                        + ". Run 'farwire doctor' at both ends.",
                target,
                null);
    }

    private static FarwireException turnedAway(InetSocketAddress target) {
        return failure(
                Code.REJECTED,
                "The listener at %s rejected the connection with no reason. It is closing or overloaded, or is not Farwire.",
                target,
                null);
    }

    public static FarwireException ofDialling(InetSocketAddress target, Errno errno, @Nullable DeviceException cause) {
        if (cause == null && DeviceException.isShortage(errno)) {
            return ofShortage(errno);
        }
        return switch (errno) {
            case ENETUNREACH, ENODEV -> noRoute(target, cause);
            case EHOSTUNREACH -> unreachable(target);
            case ETIMEDOUT -> timedOut(target);
            case ECONNREFUSED, ECONNRESET -> refused(target, cause);
            case EADDRNOTAVAIL, EAFNOSUPPORT ->
                failure(
                        Code.BAD_ADDRESS,
                        "RDMA cannot use the address %s from here. Give an address of the listener's card, in a family that this host's card has too; loopback has no card.",
                        target,
                        cause);
            default ->
                cause != null
                        ? RdmaFailures.of(cause)
                        : failure(
                                Code.LINK_FAILED,
                                "The RDMA connection to %s failed with error " + errno
                                        + ". Run 'farwire doctor' at both ends.",
                                target,
                                null);
        };
    }

    /** For an event that reports a call of this end's which failed. */
    static FarwireException ofShortage(Errno errno) {
        return RdmaFailures.of(new DeviceException(
                errno,
                "This host ran short of memory or descriptors (%s) while it made an RDMA connection. Check 'ulimit -a'."
                        .formatted(errno)));
    }

    static FarwireException ofListening(InetSocketAddress address, DeviceException cause) {
        return switch (cause.errno()) {
            case EADDRINUSE ->
                failure(
                        Code.ADDRESS_IN_USE,
                        "Something already listens on %s. Stop it, or choose another port; on iWARP, TCP's ports count too.",
                        address,
                        cause);
            case EADDRNOTAVAIL, ENODEV, EAFNOSUPPORT ->
                failure(
                        Code.BAD_ADDRESS,
                        "No RDMA device of this host has the address %s. Choose one that 'farwire doctor' lists, or a wildcard.",
                        address,
                        cause);
            case EACCES ->
                failure(Code.BAD_ADDRESS, "Listening on %s needs privileges. Choose a port from 1024.", address, cause);
            default -> RdmaFailures.of(cause);
        };
    }

    static FarwireException badAddress(InetSocketAddress address) {
        String format = address.isUnresolved()
                ? "The host in %s is unknown. Check its spelling."
                : "%s has no port. Give the one that the listener picked.";
        return failure(Code.BAD_ADDRESS, format, address, null);
    }

    static FarwireException timedOut(InetSocketAddress target) {
        return failure(
                Code.TIMED_OUT,
                "The RDMA connection to %s was not made in time. Check that its listener is running and not frozen, or raise connect-timeout.",
                target,
                null);
    }

    private static FarwireException noRoute(InetSocketAddress target, @Nullable Throwable cause) {
        return failure(
                Code.NO_ROUTE,
                "No route to %s leads through an RDMA device. Compare 'ip route get' with 'rdma link', and give an address of the listener's card.",
                target,
                cause);
    }

    private static FarwireException unreachable(InetSocketAddress target) {
        return failure(
                Code.UNREACHABLE,
                "%s does not answer over RDMA. Check that the host is up and has a card, and that no firewall drops its packets (UDP port 4791 for RoCE). On iWARP, a listener that is too busy to answer looks the same.",
                target,
                null);
    }

    private static FarwireException refused(InetSocketAddress target, @Nullable Throwable cause) {
        return failure(
                Code.REFUSED,
                "Nothing listens for RDMA connections on %s. Check the port, and that the listener's address starts with rdmacm:// too.",
                target,
                cause);
    }

    private static FarwireException failure(
            Code code, String format, InetSocketAddress address, @Nullable Throwable cause) {
        return new FarwireException(code, format.replace("%s", UserText.address(address)), cause, true, null);
    }

    /** On iWARP the kernel picks a port from a table of its own, and only then finds that TCP has it, or just had. */
    static boolean isWorthAnotherPort(DeviceException failure, int portsTried) {
        return failure.errno() == Errno.EADDRINUSE && portsTried < 16;
    }
}
