package io.farwire.nio.internal.channel;

import static java.nio.channels.SelectionKey.OP_ACCEPT;

import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.upgrade.AcceptQueue;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.nio.internal.upgrade.UpgradeListeners;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A TCP server with upgrade listeners. */
public final class FarwireServerSocketChannel extends ServerSocketChannel implements Selectable {
    final ServerSocketChannel tcp;

    private final ProviderContext context;
    private final Registrations registrations = new Registrations();
    private final IoLock accepting;
    private final Object stateLock = new Object();
    private volatile @Nullable UpgradeListeners endpoints;
    private volatile boolean bound;
    private @Nullable ServerSocket adaptor;

    public static ServerSocketChannel around(
            SelectorProvider provider, ProviderContext context, ServerSocketChannel tcp) throws IOException {
        return new FarwireServerSocketChannel(provider, context, tcp);
    }

    private FarwireServerSocketChannel(SelectorProvider provider, ProviderContext context, ServerSocketChannel tcp)
            throws IOException {
        super(provider);
        this.context = context;
        this.tcp = tcp;
        tcp.configureBlocking(false);
        accepting = new IoLock(registrations, context);
        registrations.watch(KernelSocket.of(tcp));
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
                registrations.watch(side.acceptQueue);
                side.open();
            }
            bound = true;
            return this;
        }
    }

    private @Nullable UpgradeListeners bindEndpoints(@Nullable SocketAddress address) {
        return UpgradeListeners.bind(context, tcp, (InetSocketAddress) Objects.requireNonNull(address), registrations);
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
                accepting.await(IoLoop.IN, deadline, "Accept");
            }
            return accepted;
        } finally {
            end(accepted != null);
        }
    }

    private @Nullable SocketChannel nextConnection() throws IOException {
        DescriptorBudget budget = context.budget;
        UpgradeListeners side = endpoints;
        if (side != null) {
            AcceptQueue.Entry entry = budget.<AcceptQueue.@Nullable Entry>open(side.acceptQueue::take);
            return entry == null
                    ? null
                    : new FarwireSocketChannel(provider(), context, entry.backend(), entry.registrations());
        }
        SocketChannel accepted = budget.<@Nullable SocketChannel>open(tcp::accept);
        if (accepted == null) {
            return null;
        }
        accepted.configureBlocking(false);
        budget.noteOpened(KernelSocket.of(accepted).descriptor());
        ChannelBackend plain = new TcpBackend(accepted, "This server has no upgrade listener.", null);
        return new FarwireSocketChannel(provider(), context, plain, new Registrations());
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        registrations.close();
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
    public Registrations registrations() {
        return registrations;
    }

    @Override
    public int operationsFor(int events) {
        return (events & IoLoop.IN) != 0 ? OP_ACCEPT : 0;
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
