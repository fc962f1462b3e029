package io.farwire.internal.handshake;

import io.farwire.Transport;
import io.farwire.internal.delivery.encryption.SessionKeys;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What two ends have settled on by their greetings, and prove with every path that they bring up.
 *
 * @param failoverPort for ends that met on a card, the listener's TCP port if it has one. Otherwise zero
 * @param encryption null if paths are in the clear
 */
record Peering(
        HandshakeOffer offer,
        HandshakeMac proofs,
        boolean isClient,
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        Hello peer,
        int failoverPort,
        @Nullable SessionKeys encryption) {
    EventLoop loop() {
        return offer.context().loop();
    }

    /** Takes over a new link, from its next frame on, and returns it as its path will use it. Shared memory never leaves the host. */
    Link protect(Link link, int pathId, Link.Receiver receiver) {
        if (encryption != null && link.transport() != Transport.SHM) {
            return encryption.encrypt(link, pathId, loop(), receiver);
        }
        link.deliverTo(receiver);
        return link;
    }
}
