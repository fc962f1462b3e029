package io.farwire.internal.connection;

import io.farwire.ConnectionSecurity;
import io.farwire.Fallback;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a handshake ends with.
 *
 * @param pathId that of {@code link}. The link that the ends met on has zero
 * @param finder null if the connection keeps to its link for life
 * @param allowsTcp whether both ends let data go over TCP
 * @param watch the TCP link that the ends met on, if the data has moved off it: its closing shows that the peer died
 */
public record HandshakeResult(
        boolean isClient,
        Link link,
        int pathId,
        @Nullable Link watch,
        @Nullable PathFinder finder,
        boolean allowsTcp,
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        Hello peer,
        Greeting greeting,
        List<Fallback> fallbacks,
        ConnectionSecurity security) {

    /** How messages name the connection. */
    String name() {
        return "the " + link.transport() + " connection to " + remoteAddress;
    }
}
