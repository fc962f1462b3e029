package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.os.AdapterCalls;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SystemCalls;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Meets on this host, at a Unix socket that is named after a TCP address and leaves the port itself alone. The link is
 * good only for moving on to shared memory. Anyone can take such a name first, so it proves nothing about the peer.
 */
public final class UnixBootstrap implements Bootstrap {
    private static final InetSocketAddress UNNAMED = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final NodeContext node;
    private final Consumer<SystemCalls.Credentials> onReached;

    /** @param onReached told, within each dial that finds a listener, whose that is */
    public UnixBootstrap(NodeContext node, Consumer<SystemCalls.Credentials> onReached) {
        this.node = node;
        this.onReached = onReached;
    }

    /** Tries the endpoint of the address itself, then that of the wildcard. So the address has to be this host's. */
    @Override
    public BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        Sockets sockets = Sockets.of(context.loop());
        UnixSockets calls = new UnixSockets(sockets);
        try {
            int descriptor;
            try {
                descriptor = calls.connect(name(address));
            } catch (OsException _) {
                descriptor = calls.connect(name(new InetSocketAddress(address.getPort())));
            }
            try {
                onReached.accept(new AdapterCalls(sockets).peerCredentials(descriptor));
            } catch (OsException | RuntimeException | Error failure) {
                node.workers().execute(closing(descriptor));
                throw failure;
            }
            return TcpLink.dialled(new Connected(descriptor, UNNAMED, address), context, node.pool(), receiver);
        } catch (IOException failure) {
            throw SocketFailures.ofConnect(address, failure);
        }
    }

    @Override
    public ServerEndpoint bind(InetSocketAddress address) throws FarwireException {
        UnixSockets calls = new UnixSockets(new Sockets());
        try {
            int descriptor = calls.listen(name(address), TcpOptions.LARGE_BACKLOG);
            return new TcpListener(new Listening(calls, descriptor, address), node.pool());
        } catch (IOException failure) {
            throw SocketFailures.ofListen(address, failure);
        }
    }

    private static Runnable closing(int descriptor) {
        return () -> Sockets.close(descriptor);
    }

    private static String name(InetSocketAddress address) {
        InetAddress host = address.getAddress();
        String hex = host.isAnyLocalAddress() ? "any" : HexFormat.of().formatHex(host.getAddress());
        return "farwire-door-" + hex + "-" + address.getPort();
    }

    private final class Listening implements SocketFactory.ServerSocket {
        private final UnixSockets calls;
        private final int descriptor;
        private final InetSocketAddress address;

        Listening(UnixSockets calls, int descriptor, InetSocketAddress address) {
            this.calls = calls;
            this.descriptor = descriptor;
            this.address = address;
        }

        @Override
        public InetSocketAddress address() {
            return address;
        }

        @Override
        public IoLoop.Interest watch(EventLoop loop, Runnable onArrival) throws IOException {
            return loop.register(descriptor, IoLoop.IN, _ -> onArrival.run());
        }

        @Override
        public @Nullable Socket accept() throws IOException {
            int caller = calls.accept(descriptor);
            return caller == UnixSockets.NONE ? null : new Connected(caller, address, UNNAMED);
        }

        /** The name is free at once, so callers that wait are taken out first, to be closed off the loop. */
        @Override
        public void close() {
            try {
                calls.refuseCallers(descriptor);
                for (Socket caller = accept(); caller != null; caller = accept()) {
                    caller.close();
                }
            } catch (IOException _) {
                // Then the kernel drops the rest.
            }
            Sockets.close(descriptor);
        }
    }

    private final class Connected implements Socket {
        private final int descriptor;
        private final InetSocketAddress local;
        private final InetSocketAddress remote;
        private @Nullable Sockets calls;
        private @Nullable UnixSockets unixCalls;

        Connected(int descriptor, InetSocketAddress local, InetSocketAddress remote) {
            this.descriptor = descriptor;
            this.local = local;
            this.remote = remote;
        }

        @Override
        public IoLoop.Interest register(EventLoop loop, IntConsumer onReady) throws IOException {
            calls = Sockets.of(loop);
            unixCalls = new UnixSockets(calls);
            return loop.register(descriptor, IoLoop.IN, onReady);
        }

        @Override
        public boolean finishConnect() {
            return true;
        }

        @Override
        public InetSocketAddress localAddress() {
            return local;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return remote;
        }

        @Override
        public int read(MemorySegment memory, long offset, int length) throws IOException {
            int waiting = Objects.requireNonNull(unixCalls).waiting(descriptor);
            if (waiting == UnixSockets.DESCRIPTOR_PASSED) {
                throw new IOException("The peer passed a descriptor that was not asked for.");
            }
            return waiting <= 0
                    ? waiting
                    : Objects.requireNonNull(calls).receive(descriptor, memory, offset, Math.min(length, waiting));
        }

        @Override
        public int write(MemorySegment memory, long offset, int length) throws IOException {
            return Objects.requireNonNull(calls).send(descriptor, memory, offset, length);
        }

        /** Off the loop, for the reason that {@link UnixSockets} gives. */
        @Override
        public void close() {
            node.workers().execute(closing(descriptor));
        }
    }
}
