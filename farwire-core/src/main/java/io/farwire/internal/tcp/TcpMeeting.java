package io.farwire.internal.tcp;

import io.farwire.FarwireException;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.os.Descriptors;
import io.farwire.internal.os.Pollers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import org.jspecify.annotations.Nullable;

/** Meets over TCP. The node's loops must have been opened with the same {@code native} setting. */
public final class TcpMeeting implements Meeting {
    private final Network network;
    private final Pool pool;

    public TcpMeeting(NodeContext node) {
        boolean useNative = node.config().get(Keys.NATIVE) && Pollers.isNativeAvailable();
        network = useNative ? new NativeNetwork() : new NioNetwork();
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
    public FirstLink dial(LinkContext context, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return dial(context, null, address, receiver);
    }

    @Override
    public FirstLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        Failures.requireResolved(address);
        try {
            return TcpLink.dialled(network.connect(context.loop().poller(), from, address), context, pool, receiver);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            throw Failures.ofConnect(address, failure);
        }
    }

    @Override
    public Door bind(InetSocketAddress address) throws FarwireException {
        Failures.requireResolved(address);
        try {
            // Strangers may hold half the process's descriptors at most, or they could starve the application.
            int maxHandshakes = Math.max(1, Descriptors.limitInProcFs() / 2);
            Network.ServerSocket server = network.listen(address);
            try {
                return new TcpDoor(server, pool, maxHandshakes);
            } catch (OutOfMemoryError thrown) {
                server.close();
                throw thrown;
            }
        } catch (IOException | UnsupportedOperationException failure) {
            throw Failures.ofListen(address, failure);
        }
    }
}
