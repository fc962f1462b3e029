package io.farwire.internal.handshake;

import io.farwire.Transport;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.wire.Greeting;
import java.util.Map;

/**
 * What one end brings to a handshake.
 *
 * @param upgrades those that this process can try at all
 */
public record Terms(NodeContext node, LinkContext context, Greeting greeting, Map<Transport, Upgrade> upgrades) {}
