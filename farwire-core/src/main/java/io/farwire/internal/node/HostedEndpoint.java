package io.farwire.internal.node;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An endpoint whose incoming connections carry its table of handshakes to whichever loop another framework places them on. */
record HostedEndpoint(Bootstrap.ServerEndpoint endpoint, HandshakeTable table) implements Bootstrap.ServerEndpoint {
    record Arrival(Bootstrap.IncomingConnection incoming, HandshakeTable table)
            implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            return incoming.admit(context, receiver);
        }

        @Override
        public @Nullable InetSocketAddress peer() {
            return incoming.peer();
        }

        @Override
        public void discard() {
            incoming.discard();
        }
    }

    /** An incoming connection from any other endpoint has been counted by that endpoint's owner, and gets a table to itself. */
    static HandshakeTable tableOf(Bootstrap.IncomingConnection incoming) {
        return incoming instanceof Arrival hosted ? hosted.table : new HandshakeTable(1);
    }

    @Override
    public InetSocketAddress address() {
        return endpoint.address();
    }

    @Override
    public void open(
            EventLoop loop, Consumer<Bootstrap.IncomingConnection> onIncoming, Consumer<FarwireException> onBroken) {
        endpoint.open(loop, incoming -> report(incoming, onIncoming), onBroken);
    }

    private void report(Bootstrap.IncomingConnection incoming, Consumer<Bootstrap.IncomingConnection> onIncoming) {
        Arrival hosted;
        try {
            hosted = new Arrival(incoming, table);
        } catch (OutOfMemoryError _) {
            incoming.discard();
            return;
        }
        onIncoming.accept(hosted);
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
