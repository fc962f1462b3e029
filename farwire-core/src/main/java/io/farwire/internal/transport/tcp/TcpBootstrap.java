package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.Descriptors;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import org.jspecify.annotations.Nullable;

/** Meets over TCP. The node's loops must have been opened with the same {@code native} setting. */
public final class TcpBootstrap implements Bootstrap {
    private final SocketFactory network;
    private final MemoryPool pool;

    public TcpBootstrap(NodeContext node) {
        boolean useNative = node.config().node().nativeCalls() && Pollers.isNativeAvailable();
        network = useNative ? new NativeSocketFactory() : new NioSocketFactory();
        pool = node.pool();
    }

    /** Loads the JDK's network code, whose class initialisers need descriptors. */
    public static void prepare(boolean useNative) {
        try {
            var _ = InetAddress.getAllByName("127.0.0.1");
            if (!useNative) {
                SocketChannel.open().close();
                Selector.open().close();
            }
        } catch (IOException _) {
            // The first listen or connect will report it.
        }
    }

    @Override
    public BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        SocketFailures.requireResolved(address);
        try {
            return TcpLink.dialled(network.connect(context.loop(), from, address), context, pool, receiver);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            throw SocketFailures.ofConnect(address, failure);
        }
    }

    @Override
    public ServerEndpoint bind(InetSocketAddress address) throws FarwireException {
        SocketFailures.requireResolved(address);
        try {
            // Unauthenticated peers may hold half the process's descriptors at most, or they could starve the
            // application.
            int maxHandshakes = Math.max(1, Descriptors.limitInProcFs() / 2);
            SocketFactory.ServerSocket server = network.listen(address);
            try {
                return new TcpListener(server, pool, maxHandshakes);
            } catch (OutOfMemoryError thrown) {
                server.close();
                throw thrown;
            }
        } catch (IOException | UnsupportedOperationException failure) {
            throw SocketFailures.ofListen(address, failure);
        }
    }
}
