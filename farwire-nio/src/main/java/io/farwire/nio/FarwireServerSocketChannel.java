package io.farwire.nio;

import static java.nio.channels.SelectionKey.OP_ACCEPT;

import io.farwire.internal.runtime.os.Epoll;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A TCP server with upgrade listeners. */
final class FarwireServerSocketChannel extends ServerSocketChannel implements Selectable {
    final ServerSocketChannel tcp;

    private final FarwireSelectorProvider provider;
    private final Registrations watchers = new Registrations();
    private final IoLock accepting;
    private final Object stateLock = new Object();
    private volatile @Nullable UpgradeListeners endpoints;
    private volatile boolean bound;
    private @Nullable ServerSocket adaptor;

    static ServerSocketChannel around(FarwireSelectorProvider provider, ServerSocketChannel tcp) throws IOException {
        return new FarwireServerSocketChannel(provider, tcp);
    }

    private FarwireServerSocketChannel(FarwireSelectorProvider provider, ServerSocketChannel tcp) throws IOException {
        super(provider);
        this.provider = provider;
        this.tcp = tcp;
        tcp.configureBlocking(false);
        accepting = new IoLock(watchers, provider.exchange());
        watchers.watch(KernelSocket.of(tcp));
    }

    @Override
    public ServerSocketChannel bind(@Nullable SocketAddress local, int backlog) throws IOException {
        synchronized (stateLock) {
            // Upgrade listeners first where the port is known, or clients that wait for a restart would get in before
            // them.
            boolean early =
                    !bound && local instanceof InetSocketAddress inet && !inet.isUnresolved() && inet.getPort() != 0;
            UpgradeListeners side = early && isOpen() ? bindEndpoints(local) : null;
            try {
                tcp.bind(local, backlog);
            } catch (IOException | RuntimeException failure) {
                if (side != null) {
                    side.close();
                }
                throw failure;
            }
            side = early ? side : bindEndpoints(tcp.getLocalAddress());
            if (side != null) {
                endpoints = side;
                watchers.watch(side.lobby);
                side.open();
            }
            bound = true;
            return this;
        }
    }

    private @Nullable UpgradeListeners bindEndpoints(@Nullable SocketAddress address) {
        return UpgradeListeners.bind(
                provider.exchange(), tcp, (InetSocketAddress) Objects.requireNonNull(address), watchers);
    }

    @Override
    public @Nullable SocketChannel accept() throws IOException {
        return accept(0);
    }

    @Nullable
    SocketChannel accept(int timeoutMillis) throws IOException {
        accepting.lock();
        try {
            if (!isOpen()) {
                throw new ClosedChannelException();
            }
            if (!bound) {
                throw new NotYetBoundException();
            }
            return isBlocking() ? awaitConnection(IoLock.deadline(timeoutMillis)) : nextConnection();
        } finally {
            accepting.unlock();
        }
    }

    private SocketChannel awaitConnection(long deadline) throws IOException {
        SocketChannel accepted = null;
        try {
            begin();
            while ((accepted = nextConnection()) == null) {
                accepting.await(Epoll.IN, deadline, "Accept");
            }
            return accepted;
        } finally {
            end(accepted != null);
        }
    }

    private @Nullable SocketChannel nextConnection() throws IOException {
        DescriptorBudget budget = provider.exchange().budget;
        UpgradeListeners side = endpoints;
        if (side != null) {
            AcceptQueue.Seat seat = budget.<AcceptQueue.@Nullable Seat>open(side.lobby::take);
            return seat == null ? null : new FarwireSocketChannel(provider, seat.conduit(), seat.watchers());
        }
        SocketChannel accepted = budget.<@Nullable SocketChannel>open(tcp::accept);
        if (accepted == null) {
            return null;
        }
        accepted.configureBlocking(false);
        budget.noteOpened(KernelSocket.of(accepted).descriptor());
        ChannelBackend plain = new TcpBackend(accepted, "This server has no side door.", null);
        return new FarwireSocketChannel(provider, plain, new Registrations());
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        watchers.close();
        accepting.close();
        synchronized (stateLock) {
            try (tcp) {
                UpgradeListeners side = endpoints;
                if (side != null) {
                    side.close();
                }
            }
        }
    }

    /** The TCP socket never blocks, and a blocking call waits in its {@link IoLock}. */
    @Override
    protected void implConfigureBlocking(boolean block) {}

    @Override
    public Registrations watchers() {
        return watchers;
    }

    @Override
    public int operationsFor(int events) {
        return (events & Epoll.IN) != 0 ? OP_ACCEPT : 0;
    }

    @Override
    public ServerSocket socket() {
        synchronized (stateLock) {
            if (adaptor == null) {
                adaptor = ServerSocketAdaptor.of(this);
            }
            return adaptor;
        }
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        return tcp.getLocalAddress();
    }

    @Override
    public <T> ServerSocketChannel setOption(SocketOption<T> name, T value) throws IOException {
        tcp.setOption(name, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> name) throws IOException {
        return tcp.getOption(name);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return tcp.supportedOptions();
    }

    @Override
    public String toString() {
        return "Farwire[" + tcp + "]";
    }
}
