package io.farwire.internal.delivery;

import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * What a connection's paths have to know of its settings, and of the peer's.
 *
 * @param outageLimit how long it may be without a path for its frames
 * @param allowsTcp whether both ends let data go over TCP
 * @param startsOnCard whether the handshake chose one, even if that has failed since
 * @param mostRanges the most that a sound peer has exposed at once
 * @param largestStripe it bounds what has to be repeated and what a cancellation waits for. The other sizes follow from it
 */
public record DeliverySettings(
        boolean isClient,
        InetSocketAddress peer,
        Duration outageLimit,
        boolean allowsTcp,
        boolean startsOnCard,
        int mostRanges,
        int largestStripe) {}
