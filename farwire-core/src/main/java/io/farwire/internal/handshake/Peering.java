package io.farwire.internal.handshake;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;

/**
 * What two ends have settled on by their greetings, and prove with every path that they bring up.
 *
 * @param failoverPort for ends that met on a card, the listener's TCP port if it has one. Otherwise zero
 */
record Peering(
        HandshakeOffer offer,
        HandshakeMac proofs,
        boolean isClient,
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress,
        Hello peer,
        int failoverPort) {
    EventLoop loop() {
        return offer.context().loop();
    }
}
