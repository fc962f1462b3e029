package io.farwire.internal.transport.shm;

import io.farwire.Fallback;
import io.farwire.internal.runtime.os.EpollPoller;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.Upgrade;
import java.nio.ByteBuffer;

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
        if (!(context.loop().poller() instanceof EpollPoller poller)) {
            host.failed(
                    Fallback.Reason.UNSUPPORTED,
                    "Shared memory needs Linux on x86-64 or aarch64, native access, and the setting native=true.");
            return new Attempt() {
                @Override
                public void onNote(ByteBuffer note) {}

                @Override
                public void close() {}
            };
        }
        ShmAttempt attempt = host.isClient()
                ? new ClientAttempt(node, context, host, poller.sockets())
                : new ServerAttempt(node, context, host, poller.sockets());
        attempt.begin();
        return attempt;
    }
}
