package io.farwire.internal.node;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.status.Inventory;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An endpoint whose peers carry its table of handshakes to whichever loop the adapter places them on. */
record AdapterBinding(Bootstrap.ServerEndpoint endpoint, HandshakeTable table, Inventory inventory)
        implements HostedNode.Binding {
    record Peer(Bootstrap.IncomingConnection incoming, HandshakeTable table) implements HostedNode.PendingConnection {
        @Override
        public @Nullable InetSocketAddress peer() {
            return incoming.peer();
        }

        @Override
        public void configure(TcpOptions options) throws IOException {
            incoming.configure(options);
        }

        @Override
        public void discard() {
            incoming.discard();
        }
    }

    @Override
    public InetSocketAddress address() {
        return endpoint.address();
    }

    @Override
    public void open(
            IoLoop loop, Consumer<HostedNode.PendingConnection> onArrival, Consumer<FarwireException> onBroken) {
        if (!(loop instanceof EventLoop own)) {
            throw new IllegalArgumentException("The loop must be one of Farwire's.");
        }
        endpoint.open(own, incoming -> report(incoming, onArrival), onBroken);
    }

    private void report(Bootstrap.IncomingConnection incoming, Consumer<HostedNode.PendingConnection> onArrival) {
        Peer peer;
        try {
            peer = new Peer(incoming, table);
        } catch (OutOfMemoryError _) {
            incoming.discard();
            return;
        }
        onArrival.accept(peer);
    }

    @Override
    public void close() {
        endpoint.close();
        inventory.removeListener(endpoint);
    }
}
