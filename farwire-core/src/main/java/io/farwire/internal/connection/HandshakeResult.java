package io.farwire.internal.connection;

import io.farwire.Fallback;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a handshake ends with.
 *
 * @param watch the TCP link that the ends met on, if the data has moved off it: its closing shows that the peer died
 */
public record HandshakeResult(
        boolean isClient,
        Link link,
        @Nullable Link watch,
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        Hello peer,
        Greeting greeting,
        List<Fallback> fallbacks) {
    /** The data link may be full, or slower than the closing socket, so a last word goes on both. */
    void sendOnEach(int tag, byte[] body) {
        link.send(tag, body);
        if (watch != null) {
            watch.send(tag, body);
        }
    }

    /** How messages name the connection. */
    String name() {
        return "the " + link.transport() + " connection to " + remoteAddress;
    }
}
