package io.farwire.nio;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.os.Epoll;
import io.farwire.internal.runtime.os.EpollPoller;
import io.farwire.internal.runtime.os.Interest;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.SocketOptions.Credentials;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.tcp.UnixBootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A client's try at an upgrade. It announces its TCP address at an upgrade listener, connects by TCP as always, returns the
 * server's {@link Token}, and is told that it has been accepted. It never writes to the TCP socket, so whatever goes
 * wrong, that is still good for a plain connection. The loop runs all but what says otherwise.
 */
final class ClientUpgrade extends UpgradeEndpoint implements PendingConnect, PollTarget {
    /** A program that gives up after this long will do so again, unless the upgrade listener is remembered as silent. */
    private static final long SUSPICIOUS_NANOS = 500_000_000;

    private static final String FOREIGN_ENDPOINT = "The side door belongs to another process than the TCP socket does.";

    private final SocketChannel tcp;
    private final int descriptor;
    private final AddressPair ends;
    private final long timeoutNanos;
    private final long startNanos = System.nanoTime();
    private final UpgradeRequest announcement;
    private final Token token;
    private final Queue<Transport> untried;
    private final Timer deadline;
    private final Timer slow;
    private @Nullable Interest interest;
    /** The process behind the upgrade listener, if that is on this host. */
    private @Nullable Credentials endpointOwner;

    private boolean opened;
    private boolean connecting;
    private boolean marked;
    private boolean connected;
    private boolean proved;
    private boolean over;

    // The outcome, for any thread.
    private volatile @Nullable UpgradedBackend upgraded;
    private volatile @Nullable PendingTcpConnect plain;
    private volatile @Nullable IOException failure;
    private volatile @Nullable Duration absence;

    private ClientUpgrade(
            ProviderContext exchange,
            SocketChannel tcp,
            AddressPair ends,
            Queue<Transport> endpoints,
            Registrations watchers,
            long timeout)
            throws IOException {
        super(exchange, watchers);
        this.tcp = tcp;
        this.descriptor = KernelSocket.of(tcp).descriptor();
        this.ends = ends;
        this.untried = endpoints;
        this.timeoutNanos = Math.min(timeout, Deadlines.nanos(exchange.config.get(AllSettings.UPGRADE_TIMEOUT)));
        announcement = new UpgradeRequest(ends, randomBytes(Token.CHALLENGE_BYTES));
        token = new Token(announcement.challenge());
        deadline = new Timer(loop.events, () -> distrust("The side door did not answer within upgrade-timeout."));
        slow = new Timer(loop.events, this::onSlow);
    }

    /**
     * For the program's thread.
     *
     * @throws IOException with the reason, if there is no upgrade listener to try
     */
    static ClientUpgrade start(
            ProviderContext exchange, SocketChannel tcp, InetSocketAddress to, Registrations watchers, long timeout)
            throws IOException {
        // Even looking for an upgrade listener takes descriptors.
        exchange.budget.require(0).close();
        InetSocketAddress bound = (InetSocketAddress) tcp.getLocalAddress();
        InetAddress source =
                bound == null || bound.getAddress().isAnyLocalAddress() ? sourceFor(to) : bound.getAddress();
        Queue<Transport> endpoints = endpoints(exchange, new AddressPair(new InetSocketAddress(source, 0), to));
        if (bound == null) {
            tcp.bind(new InetSocketAddress(source, 0));
        }
        AddressPair ends =
                new AddressPair(new InetSocketAddress(source, tcp.socket().getLocalPort()), to);
        ClientUpgrade probe = new ClientUpgrade(exchange, tcp, ends, endpoints, watchers, timeout);
        watchers.watch(probe);
        probe.loop.onRevoke(() -> probe.giveUpUnlessProved(DescriptorBudget.SHORTAGE));
        var _ = probe.loop.events.submit(probe::tryNextEndpoint);
        return probe;
    }

    /** Connecting a datagram socket asks the kernel for its route, and sends nothing. */
    private static InetAddress sourceFor(InetSocketAddress to) throws IOException {
        try (DatagramChannel probe = FarwireSelectorProvider.jdkProvider().openDatagramChannel()) {
            return ((InetSocketAddress) probe.connect(to).getLocalAddress()).getAddress();
        }
    }

    private static Queue<Transport> endpoints(ProviderContext exchange, AddressPair ends) throws IOException {
        Queue<Transport> endpoints = new ArrayDeque<>();
        if (ends.areOnOneHost() && exchange.options.allows(Transport.SHM)) {
            endpoints.add(Transport.SHM);
        }
        String objection =
                UpgradeListeners.objectionToCard(exchange.options, ends.remote().getAddress());
        if (objection == null) {
            endpoints.add(Transport.RDMA);
        } else if (endpoints.isEmpty()) {
            throw new IOException(objection);
        }
        return endpoints;
    }

    private void tryNextEndpoint() {
        if (over) {
            return;
        }
        Transport endpoint = untried.remove();
        endpointOwner = null;
        deadline.start(timeoutNanos);
        slow.start(exchange.endpointChecks.slowNanos);
        var _ = loop.hosted.dial(
                endpoint == Transport.SHM ? this::dialThisHost : this::dialCard,
                new HostedLoop.ConnectOptions(endpoint, null),
                announcement.encode(),
                this,
                cause -> onRefusal(endpoint, cause));
    }

    private BootstrapLink dialThisHost(LinkContext context, Link.Receiver receiver) throws FarwireException {
        return new UnixBootstrap(keeper.node.context(), owner -> endpointOwner = owner)
                .dial(context, ends.remote(), receiver);
    }

    private BootstrapLink dialCard(LinkContext context, Link.Receiver receiver) throws FarwireException {
        return keeper.node.cardBootstrap().dial(context, ends.local(), ends.remote(), receiver);
    }

    /** Only a server that runs the provider is worth waiting for, so this finds out whether it is one. */
    private void onSlow() {
        if (connected) {
            // The upgrade listener hangs up unless the TCP connection has reached its server.
            sendFirstMessage(new byte[0]);
        }
        if (endpointOwner != null) {
            giveUpUnless(
                    exchange.endpointChecks.belongsToServer(keeper, endpointOwner, ends.remote()), FOREIGN_ENDPOINT);
        } else if (!opened && !ends.areOnOneHost()) {
            giveUpUnless(
                    exchange.endpointChecks.isOnFabric(keeper, ends), "The peer's host does not answer over RDMA.");
        }
    }

    private void giveUpUnless(CompletableFuture<Boolean> check, String reason) {
        var _ = check.thenAccept(passed -> {
            if (!passed) {
                var _ = loop.events.submit(() -> {
                    // An upgrade listener on the card that has answered since has disproved the check.
                    if (!over && !proved && (endpointOwner != null || !opened)) {
                        absence = NegativeCache.AFTER_REFUSAL;
                        giveUp(reason);
                    }
                });
            }
        });
    }

    /** Once it has the secret, the server may have upgraded its end. */
    private void giveUpUnlessProved(String reason) {
        if (!proved) {
            giveUp(reason);
        }
    }

    private void onRefusal(Transport endpoint, FarwireException cause) {
        if (untried.isEmpty()) {
            if (!over) {
                absence = endpoint == Transport.RDMA ? NegativeCache.AFTER_REFUSAL : NegativeCache.AFTER_LOCAL_REFUSAL;
            }
            giveUp(cause.code() == Code.REFUSED ? "The peer has no side door." : cause.getMessage());
        } else {
            tryNextEndpoint();
        }
    }

    @Override
    public void onOpen(Connection connection) {
        super.onOpen(connection);
        opened = true;
        deadline.cancel();
        if (over) {
            hangUp();
        } else if (!UpgradeRequest.isAnswer(connection.greeting())) {
            distrust("Something else listens at the side door.");
        } else {
            try {
                connecting = true;
                marked = true;
                SynMark.connect(tcp, ends.remote(), poller().sockets());
                interest = poller().register(descriptor, (_, _) -> onTcpReady());
                interest.wantWritable(true);
            } catch (OsException refusal) {
                giveUp(String.valueOf(refusal.getMessage()));
            } catch (IOException cause) {
                fail(cause);
            }
        }
    }

    private void connectByTcp() throws IOException {
        if (!connecting) {
            connecting = true;
            tcp.connect(ends.remote());
        }
    }

    private void onTcpReady() {
        Sockets calls = poller().sockets();
        if (!connected) {
            if (!calls.isConnected(descriptor)) {
                giveUp("The TCP connect failed.");
                return;
            }
            connected = true;
            Objects.requireNonNull(interest).wantWritable(false);
            deadline.start(timeoutNanos);
            slow.start(exchange.endpointChecks.slowNanos);
        }
        try {
            byte[] secret = token.takeFrom(descriptor, calls);
            if (secret != null && secret.length == 0) {
                distrust(FOREIGN_ENDPOINT);
            } else if (secret != null) {
                // The server is genuine, and either accepts or hangs up, however long it may pause.
                proved = true;
                stopWatching();
                sendFirstMessage(secret);
            }
        } catch (IOException cause) {
            fail(cause);
        }
    }

    @Override
    void onFirstMessage(Message message) {
        if (!proved) {
            distrust("The side door spoke out of turn.");
        } else if (!over) {
            upgraded = upgrade(tcp);
            over = true;
            loop.noteChange();
        }
    }

    private void distrust(String reason) {
        if (!over) {
            exchange.absences.note(ends.remote(), reason, NegativeCache.AFTER_SILENCE);
        }
        giveUp(reason);
    }

    @Override
    void giveUp(String reason) {
        if (over) {
            return;
        }
        deadline.start(exchange.endpointChecks.slowNanos);
        Token lateToken = marked && !proved ? token : null;
        try {
            connectByTcp();
        } catch (IOException cause) {
            fail(cause);
            return;
        }
        // Made first: if memory is short, the deadline is still there to try again.
        PendingTcpConnect fallback = new PendingTcpConnect(new TcpBackend(tcp, reason, lateToken));
        KernelSocket socket = KernelSocket.of(tcp);
        try {
            end();
        } finally {
            plain = fallback;
            loop.watchers.watch(socket);
        }
    }

    private void fail(IOException cause) {
        failure = cause;
        end();
        loop.watchers.alert();
    }

    private void end() {
        over = true;
        stopWatching();
        hangUp();
    }

    private void stopWatching() {
        deadline.cancel();
        slow.cancel();
        if (interest != null) {
            interest.close();
            interest = null;
        }
    }

    private EpollPoller poller() {
        return (EpollPoller) loop.events.poller();
    }

    /** Any thread. */
    @Override
    public int events() {
        return failure != null ? Epoll.TROUBLE : upgraded != null ? Epoll.OUT : 0;
    }

    /** For the program's thread. */
    @Override
    public @Nullable ChannelBackend finish() throws IOException {
        IOException cause = failure;
        if (cause != null) {
            throw cause;
        }
        PendingTcpConnect fallback = plain;
        if (fallback == null) {
            UpgradedBackend conduit = upgraded;
            return conduit != null && tcp.finishConnect() ? conduit : null;
        }
        ChannelBackend conduit = fallback.finish();
        Duration span = absence;
        if (conduit != null && span != null) {
            // Only now: a server that is down may come back with its upgrade listener.
            exchange.absences.note(ends.remote(), fallback.conduit().reason, span);
        }
        return conduit;
    }

    /** Any thread. */
    @Override
    public void cancel() throws IOException {
        loop.enter();
        try {
            if (!over) {
                if (deadline.isRunning() && System.nanoTime() - startNanos > SUSPICIOUS_NANOS) {
                    exchange.absences.note(
                            ends.remote(), "The side door was slow to answer.", NegativeCache.AFTER_REFUSAL);
                }
                end();
            }
        } finally {
            loop.leave();
        }
        UpgradedBackend conduit = upgraded;
        PendingTcpConnect fallback = plain;
        if (conduit != null) {
            conduit.close();
        } else if (fallback != null) {
            fallback.cancel();
        }
    }
}
