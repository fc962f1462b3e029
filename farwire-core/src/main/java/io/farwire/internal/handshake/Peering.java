package io.farwire.internal.handshake;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.wire.Hello;
import java.net.InetSocketAddress;

/** What two ends have settled on by their greetings, and prove with every path that they bring up. */
record Peering(HandshakeOffer offer, HandshakeMac proofs, boolean isClient, InetSocketAddress localAddress, InetSocketAddress remoteAddress, Hello peer) {
EventLoop loop() { return offer.context().loop(); }
}
