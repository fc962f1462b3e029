package io.farwire.internal.handshake;

import io.farwire.Transport;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Greeting;
import java.util.Map;

/**
 * What one end brings to a handshake.
 *
 * @param upgrades those that this process can try at all
 */
public record HandshakeOffer(
        NodeContext node, LinkContext context, Greeting greeting, Map<Transport, Upgrade> upgrades) {}
