package io.farwire.nio;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Bootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where Farwire's clients find a TCP server: a Unix socket named after its address, and the same port on the card. */
final class UpgradeListeners {
    private static final Duration REOPEN_PERIOD = Duration.ofMillis(500);

    final AcceptQueue lobby;

    private final ProgressThread keeper;
    private final Options options;
    private final DescriptorBudget budget;
    private final InetSocketAddress address;
    private final Map<Transport, Bootstrap.ServerEndpoint> endpoints = new EnumMap<>(Transport.class);
    private final Timer reopening;
    private DescriptorBudget.@Nullable Lease lease;
    private boolean closed;

    private UpgradeListeners(
            ProviderContext exchange, ServerSocketChannel tcp, InetSocketAddress address, Registrations watchers)
            throws IOException {
        this.keeper = exchange.keeper();
        this.options = exchange.options;
        this.budget = exchange.budget;
        this.address = address;
        lobby = new AcceptQueue(exchange, keeper, tcp, watchers);
        reopening = new Timer(keeper.loop, this::reopen);
    }

    /** Takes the upgrade listeners' addresses. Returns null if none can be had, and the server is then a plain one. */
    static @Nullable UpgradeListeners bind(
            ProviderContext exchange, ServerSocketChannel tcp, InetSocketAddress address, Registrations watchers) {
        Options options = exchange.options;
        try {
            if (tcp.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)
                    && tcp.getOption(StandardSocketOptions.SO_REUSEPORT)) {
                throw new IOException("With SO_REUSEPORT, a client's connection may reach another socket.");
            }
            exchange.budget.require(0).close();
            SynMark.watchFor(tcp);
            exchange.absences.forget(address);
            UpgradeListeners side = new UpgradeListeners(exchange, tcp, address, watchers);
            side.bindAll();
            return side.endpoints.isEmpty() ? null : side;
        } catch (IOException | RuntimeException | LinkageError failure) {
            options.log().endpointShut(address, String.valueOf(failure.getMessage()));
            return null;
        }
    }

    private void bindAll() {
        if (options.allows(Transport.SHM)) {
            bind(Transport.SHM);
        }
        if (objectionToCard(options, address.getAddress()) == null) {
            bind(Transport.RDMA);
        }
    }

    /** Why a server at this address has no upgrade listener on the card, or null. */
    static @Nullable String objectionToCard(Options options, InetAddress server) {
        if (!options.allows(Transport.RDMA)) {
            return "The setting 'transports' rules RDMA out.";
        }
        // The connection manager would take a loopback address to mean the first card, for all the fabric to reach.
        if (server.isLoopbackAddress()
                || options.peers().stream().allMatch(peers -> peers.address().isLoopbackAddress())) {
            return "Loopback addresses never use RDMA.";
        }
        return RdmaAvailability.objection();
    }

    private void bind(Transport transport) {
        try {
            Bootstrap bootstrap = transport == Transport.SHM ? keeper.localBootstrap : keeper.node.cardBootstrap();
            endpoints.put(transport, bootstrap.bind(address));
        } catch (FarwireException failure) {
            options.log().endpointShut(address, failure.getMessage());
        }
    }

    /** Once the TCP socket listens. */
    void open() {
        lobby.open();
        var _ = keeper.loop.submit(() -> openAll(budget.tryLease(0)));
    }

    private void openAll(DescriptorBudget.@Nullable Lease granted) {
        lease = granted;
        if (granted == null) {
            suspend();
            return;
        }
        granted.onRevoke(() -> keeper.loop.submit(this::suspend));
        endpoints.forEach((transport, endpoint) -> endpoint.open(
                keeper.loop,
                arrival -> lobby.onArrival(arrival, transport),
                cause -> options.log().endpointShut(address, cause.getMessage())));
    }

    /** An upgrade listener with no descriptor to accept with would keep its callers waiting, where no upgrade listener refuses them at once. */
    private void suspend() {
        if (!closed) {
            reopening.start(REOPEN_PERIOD);
            closeAll();
            options.log().endpointShut(address, DescriptorBudget.SHORTAGE);
        }
    }

    private void reopen() {
        reopening.start(REOPEN_PERIOD);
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
        endpoints.values().forEach(Bootstrap.ServerEndpoint::close);
        endpoints.clear();
        if (lease != null) {
            lease.close();
            lease = null;
        }
    }

    /** Waits, so that the addresses can be bound again at once. */
    void close() {
        keeper.runAndWait(() -> {
            closed = true;
            reopening.cancel();
            closeAll();
            lobby.close();
        });
    }
}
