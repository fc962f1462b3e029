package io.farwire.internal.node;

import io.farwire.FarwireException;
import io.farwire.internal.connection.stream.AdapterPool;
import io.farwire.internal.handshake.auth.Authenticator;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.loop.SharedFdOwnership;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.spi.BufferPool;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.TcpOptions;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** A node as an adapter sees it. */
public final class AdapterNode implements HostedNode {
    private final FarwireNode node;
    private final SharedFdOwnership sharedDescriptors = new SharedFdOwnership();

    public AdapterNode(FarwireNode node) {
        this.node = node;
    }

    @Override
    public HostedLoop newLoop(boolean sharesDeviceEvents) {
        NodeLoop nodeLoop = node.newNodeLoop();
        if (sharesDeviceEvents) {
            nodeLoop.eventLoop().shareDescriptors(sharedDescriptors);
        }
        return new AdapterLoop(node, nodeLoop);
    }

    @Override
    public int loops() {
        return node.context().config().node().loopsOn(Runtime.getRuntime().availableProcessors());
    }

    @Override
    public Binding bind(BootstrapTransport bootstrap, InetSocketAddress address) throws FarwireException {
        return bootstrap == BootstrapTransport.TCP
                ? bind(address, new TcpOptions())
                : bind(
                        node.transports().bootstrap(bootstrap, _ -> {}),
                        bootstrap == BootstrapTransport.UNIX_SOCKET ? "shm://" : "rdmacm://",
                        address,
                        Integer.MAX_VALUE);
    }

    @Override
    public Binding bind(InetSocketAddress address, TcpOptions options) throws FarwireException {
        // A listener may have a key of its own, which the node has not prepared for.
        Authenticator.prepare();
        Bootstrap tcp = node.transports().bootstrap(BootstrapTransport.TCP, _ -> {});
        return bind(
                tcp.with(options), "", address, node.context().config().node().maxHandshakes());
    }

    private Binding bind(Bootstrap bootstrap, String scheme, InetSocketAddress address, int maxHandshakes)
            throws FarwireException {
        Bootstrap.ServerEndpoint endpoint = bootstrap.bind(address);
        try {
            Binding binding =
                    new AdapterBinding(endpoint, HandshakeTable.of(endpoint, maxHandshakes), node.inventory());
            node.inventory().addListener(endpoint, scheme + UserText.address(endpoint.address()));
            return binding;
        } catch (OutOfMemoryError thrown) {
            endpoint.close();
            throw thrown;
        }
    }

    @Override
    public void showPlainSocket(SocketChannel socket, String reason) {
        node.inventory().addPlainSocket(socket, reason);
    }

    @Override
    public BufferPool pool() {
        return new AdapterPool(node.pool());
    }

    @Override
    public Executor workers() {
        return node.context().workers();
    }

    @Override
    public RandomGenerator random() {
        return node.context().random();
    }

    @Override
    public void close() {
        node.close();
    }
}
