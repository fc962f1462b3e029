package io.farwire.internal.transport;

import java.net.InetSocketAddress;

/**
 * The link on which two ends meet. It sends this end's {@link Hello} by itself, and its first frame is the peer's,
 * with a body of the right size. Nothing is claimed on it before that frame, nor are its addresses asked for.
 */
public interface BootstrapLink extends Link {
    InetSocketAddress localAddress();

    InetSocketAddress remoteAddress();

    /** Gives up the socket, with nothing unread or unsent, so that another loop can go on with it. It closes this link. */
    default Bootstrap.IncomingConnection detach() {
        throw new UnsupportedOperationException("Only a TCP link can move to another loop.");
    }
}
