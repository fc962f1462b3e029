package io.farwire.nio.internal.upgrade;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.nio.internal.backend.ConnectionLog;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.runtime.Options;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where Farwire's clients find a TCP server: a Unix socket named after its address, and the same port on the card. */
public final class UpgradeListeners {
    private static final long REOPEN_NANOS = 500_000_000;

    public final AcceptQueue acceptQueue;

    private final ProgressThread progressThread;
    private final Options options;
    private final ConnectionLog log;
    private final DescriptorBudget budget;
    private final InetSocketAddress address;
    private final Map<Transport, HostedNode.Binding> endpoints = new EnumMap<>(Transport.class);
    private final IoLoop.Alarm reopening;
    private DescriptorBudget.@Nullable Lease lease;
    private @Nullable FailoverListener failover;

    /** Kept when the listeners are suspended, since open connections have been told it. */
    private int failoverPort;

    private boolean closed;

    private UpgradeListeners(
            ProviderContext context, ServerSocketChannel tcp, InetSocketAddress address, Registrations registrations)
            throws IOException {
        this.progressThread = context.progressThread();
        this.options = context.options;
        this.log = context.log;
        this.budget = context.budget;
        this.address = address;
        acceptQueue = new AcceptQueue(context, progressThread, tcp, registrations);
        reopening = progressThread.loop.newAlarm(this::reopen);
    }

    /** Takes the upgrade listeners' addresses. Returns null if none can be had, and the server is then a plain one. */
    public static @Nullable UpgradeListeners bind(
            ProviderContext context, ServerSocketChannel tcp, InetSocketAddress address, Registrations registrations) {
        try {
            if (tcp.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)
                    && tcp.getOption(StandardSocketOptions.SO_REUSEPORT)) {
                throw new IOException("With SO_REUSEPORT, a client's connection may reach another socket.");
            }
            context.budget.require(0).close();
            SynMark.watchFor(tcp);
            context.negativeCache.forget(address);
            UpgradeListeners side = new UpgradeListeners(context, tcp, address, registrations);
            side.bindAll();
            return side.endpoints.isEmpty() ? null : side;
        } catch (IOException | RuntimeException | LinkageError failure) {
            context.log.listenerClosed(address, String.valueOf(failure.getMessage()));
            return null;
        }
    }

    private void bindAll() {
        if (options.allows(Transport.SHM)) {
            bind(Transport.SHM);
        }
        if (whyNotOnCard(options, address.getAddress()) == null) {
            bind(Transport.RDMA);
        }
        if (endpoints.containsKey(Transport.RDMA)) {
            try {
                failover =
                        new FailoverListener(progressThread, new InetSocketAddress(address.getAddress(), failoverPort));
                failoverPort = failover.port();
            } catch (FarwireException failure) {
                log.listenerClosed(address, failure.getMessage());
            }
        }
    }

    /** Why a server at this address has no upgrade listener on the card, or null. */
    static @Nullable String whyNotOnCard(Options options, InetAddress server) {
        if (!options.allows(Transport.RDMA)) {
            return "The setting 'transports' rules RDMA out.";
        }
        // The connection manager would take a loopback address to mean the first card, for all the fabric to reach.
        if (server.isLoopbackAddress()
                || options.peers().stream().allMatch(peers -> peers.address().isLoopbackAddress())) {
            return "Loopback addresses never use RDMA.";
        }
        return RdmaAvailability.whyUnavailable();
    }

    static HostedNode.BootstrapTransport bootstrapFor(Transport transport) {
        return transport == Transport.SHM
                ? HostedNode.BootstrapTransport.UNIX_SOCKET
                : HostedNode.BootstrapTransport.CONNECTION_MANAGER;
    }

    private void bind(Transport transport) {
        try {
            endpoints.put(transport, progressThread.node.bind(bootstrapFor(transport), address));
        } catch (FarwireException failure) {
            log.listenerClosed(address, failure.getMessage());
        }
    }

    /** Once the TCP socket listens. */
    public void open() {
        acceptQueue.open();
        var _ = progressThread.loop.submit(() -> openAll(budget.tryLease(0)));
    }

    private void openAll(DescriptorBudget.@Nullable Lease granted) {
        lease = granted;
        if (granted == null) {
            suspend();
            return;
        }
        granted.onRevoke(() -> progressThread.loop.submit(this::suspend));

        if (failover != null) {
            failover.open(cause -> log.listenerClosed(address, cause.getMessage()));
        }
        endpoints.forEach((transport, endpoint) -> endpoint.open(
                progressThread.loop,
                arrival -> acceptQueue.onArrival(
                        arrival, transport, transport == Transport.RDMA && failover != null ? failoverPort : 0),
                cause -> log.listenerClosed(address, cause.getMessage())));
    }

    /** A listener with no descriptor to accept with would keep its callers waiting. A closed one refuses them at once. */
    private void suspend() {
        if (!closed) {
            reopening.start(REOPEN_NANOS);
            closeAll();
            log.listenerClosed(address, DescriptorBudget.SHORTAGE);
        }
    }

    private void reopen() {
        reopening.start(REOPEN_NANOS);
        DescriptorBudget.Lease granted = budget.tryLease(0);
        if (granted != null) {
            closeAll();
            lease = granted;
            bindAll();
            openAll(granted);
            reopening.cancel();
        }
    }

    private void closeAll() {
        endpoints.values().forEach(HostedNode.Binding::close);
        endpoints.clear();
        if (failover != null) {
            failover.close();
            failover = null;
        }
        if (lease != null) {
            lease.close();
            lease = null;
        }
    }

    /** Waits, so that the addresses can be bound again at once. */
    public void close() {
        progressThread.runAndWait(() -> {
            closed = true;
            reopening.cancel();
            closeAll();
            acceptQueue.close();
        });
    }
}
