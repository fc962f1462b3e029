package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;

/**
 * Moves a connection to shared memory. The client listens on a random abstract name, and the server connects to it and
 * passes the memory. That the name can be reached is the whole test for "same host": nothing that a clone of the
 * machine would share is compared.
 */
public final class ShmUpgrade implements Upgrade {
    private final NodeContext node;

    public ShmUpgrade(NodeContext node) {
        this.node = node;
    }

    @Override
    public Attempt begin(LinkContext context, Host host) {
        Sockets calls = Sockets.of(context.loop());
        ShmAttempt attempt = host.isClient()
                ? new ClientAttempt(node, context, host, calls)
                : new ServerAttempt(node, context, host, calls);
        attempt.begin();
        return attempt;
    }
}
