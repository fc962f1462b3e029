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
import io.farwire.spi.TcpOption;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Meets over TCP. The node's loops must have been opened with the same {@code native} setting. */
public final class TcpBootstrap implements Bootstrap {
    private final SocketFactory network;
    private final MemoryPool pool;
    private final @Nullable TcpOptions options;

    public TcpBootstrap(NodeContext node) {
        boolean useNative = node.config().node().nativeCalls() && Pollers.isNativeAvailable();
        network = useNative ? new NativeSocketFactory() : new NioSocketFactory();
        pool = node.pool();
        options = null;
    }

    private TcpBootstrap(SocketFactory network, MemoryPool pool, TcpOptions options) {
        this.network = network;
        this.pool = pool;
        this.options = options;
    }

    @Override
    public Bootstrap with(TcpOptions given) {
        return new TcpBootstrap(network, pool, given);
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

    /** The value that a new socket has. */
    public static int systemDefault(TcpOption option) throws IOException {
        try (SocketChannel unconnected = SocketChannel.open()) {
            return new NioOptions(unconnected).get(option);
        }
    }

    @Override
    public BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        SocketFailures.requireResolved(address);
        try {
            return TcpLink.dialled(network.connect(context.loop(), from, address, options), context, pool, receiver);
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
            SocketFactory.ServerSocket server =
                    network.listen(address, Objects.requireNonNullElseGet(options, TcpOptions::new));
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
