package io.farwire.netty;

import io.farwire.FarwireException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;

/** Gives failures the types that Netty programs look for. The cause is always Farwire's own, with its code. */
final class SocketFailures {
    private SocketFailures() {}

    static InetSocketAddress resolved(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }

    static IOException ofBind(FarwireException cause) {
        return causedBy(cause, new BindException(cause.getMessage()));
    }

    static IOException ofConnect(FarwireException cause) {
        return causedBy(
                cause,
                switch (cause.code()) {
                    case NO_ROUTE, UNREACHABLE -> new NoRouteToHostException(cause.getMessage());
                    default -> new ConnectException(cause.getMessage());
                });
    }

    /** Handlers, Netty's own among them, know a lost peer by these words. */
    static IOException ofTransfer(FarwireException cause) {
        return causedBy(cause, new SocketException("Connection reset: " + cause.getMessage()));
    }

    private static IOException causedBy(FarwireException cause, IOException failure) {
        failure.initCause(cause);
        return failure;
    }
}
