package io.farwire.nio.internal.upgrade;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.backend.UpgradedBackend;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.PollTarget;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.StreamConnection;
import io.farwire.spi.SystemCalls;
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

    private static final String FOREIGN_ENDPOINT =
            "The upgrade listener belongs to another process than the TCP socket does.";

    private final SocketChannel tcp;
    private final int descriptor;
    private final AddressPair ends;
    private final long timeoutNanos;
    private final long startNanos = System.nanoTime();
    private final UpgradeRequest announcement;
    private final Token token;
    private final SystemCalls calls = Adapters.systemCalls();
    private final Queue<Transport> untried;
    private final IoLoop.Alarm deadline;
    private final IoLoop.Alarm slow;
    private IoLoop.@Nullable Interest interest;
    /** The process behind the upgrade listener, if that is on this host. */
    private SystemCalls.@Nullable Credentials endpointOwner;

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
    private volatile @Nullable Duration negativeEntry;

    private ClientUpgrade(
            ProviderContext context,
            SocketChannel tcp,
            AddressPair ends,
            Queue<Transport> endpoints,
            Registrations registrations,
            long timeout)
            throws IOException {
        super(context, registrations);
        this.tcp = tcp;
        this.descriptor = KernelSocket.of(tcp).descriptor();
        this.ends = ends;
        this.untried = endpoints;
        this.timeoutNanos = Math.min(timeout, context.config.upgradeTimeout().toNanos());
        announcement = new UpgradeRequest(ends, randomBytes(Token.CHALLENGE_BYTES));
        token = new Token(announcement.challenge());
        deadline = loop.events.newAlarm(
                () -> giveUpOnAddress("The upgrade listener did not answer within upgrade-timeout."));
        slow = loop.events.newAlarm(this::onSlow);
    }

    /**
     * For the program's thread.
     *
     * @throws IOException with the reason, if there is no upgrade listener to try
     */
    static ClientUpgrade start(
            ProviderContext context, SocketChannel tcp, InetSocketAddress to, Registrations registrations, long timeout)
            throws IOException {
        // Even looking for an upgrade listener takes descriptors.
        context.budget.require(0).close();
        InetSocketAddress bound = (InetSocketAddress) tcp.getLocalAddress();
        InetAddress source =
                bound == null || bound.getAddress().isAnyLocalAddress() ? sourceFor(to) : bound.getAddress();
        Queue<Transport> endpoints = endpoints(context, new AddressPair(new InetSocketAddress(source, 0), to));
        if (bound == null) {
            tcp.bind(new InetSocketAddress(source, 0));
        }
        AddressPair ends =
                new AddressPair(new InetSocketAddress(source, tcp.socket().getLocalPort()), to);
        ClientUpgrade probe = new ClientUpgrade(context, tcp, ends, endpoints, registrations, timeout);
        registrations.watch(probe);
        probe.loop.onRevoke(() -> probe.giveUpUnlessProved(DescriptorBudget.SHORTAGE));
        var _ = probe.loop.events.submit(probe::tryNextEndpoint);
        return probe;
    }

    /** Connecting a datagram socket asks the kernel for its route, and sends nothing. */
    private static InetAddress sourceFor(InetSocketAddress to) throws IOException {
        try (DatagramChannel probe = JdkProvider.get().openDatagramChannel()) {
            return ((InetSocketAddress) probe.connect(to).getLocalAddress()).getAddress();
        }
    }

    private static Queue<Transport> endpoints(ProviderContext context, AddressPair ends) throws IOException {
        Queue<Transport> endpoints = new ArrayDeque<>();
        if (ends.areOnOneHost() && context.options.allows(Transport.SHM)) {
            endpoints.add(Transport.SHM);
        }
        String whyUnavailable =
                UpgradeListeners.whyNotOnCard(context.options, ends.remote().getAddress());
        if (whyUnavailable == null) {
            endpoints.add(Transport.RDMA);
        } else if (endpoints.isEmpty()) {
            throw new IOException(whyUnavailable);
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
        slow.start(context.listenerChecks.slowNanos);
        HostedLoop.Target target = new HostedLoop.Target(
                UpgradeListeners.bootstrapFor(endpoint), ends.local(), ends.remote(), owner -> endpointOwner = owner);
        loop.own(loop.hosted.dial(
                target,
                new HostedLoop.Options(endpoint, null),
                announcement.encode(),
                this,
                cause -> onRefusal(endpoint, cause)));
    }

    /** Only a server that runs the provider is worth waiting for, so this finds out whether it is one. */
    private void onSlow() {
        if (connected) {
            // The upgrade listener hangs up unless the TCP connection has reached its server.
            sendFirstMessage(new byte[0]);
        }
        if (endpointOwner != null) {
            giveUpUnless(
                    context.listenerChecks.belongsToServer(progressThread, endpointOwner, ends.remote()),
                    FOREIGN_ENDPOINT);
        } else if (!opened && !ends.areOnOneHost()) {
            giveUpUnless(
                    context.listenerChecks.isOnFabric(progressThread, ends),
                    "The peer's host does not answer over RDMA.");
        }
    }

    private void giveUpUnless(CompletableFuture<Boolean> check, String reason) {
        var _ = check.thenAccept(passed -> {
            if (!passed) {
                var _ = loop.events.submit(() -> {
                    // An upgrade listener on the card that has answered since has disproved the check.
                    if (!over && !proved && (endpointOwner != null || !opened)) {
                        negativeEntry = NegativeCache.AFTER_REFUSAL;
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
                negativeEntry =
                        endpoint == Transport.RDMA ? NegativeCache.AFTER_REFUSAL : NegativeCache.AFTER_LOCAL_REFUSAL;
            }
            giveUp(cause.code() == Code.REFUSED ? "The peer has no upgrade listener." : cause.getMessage());
        } else {
            tryNextEndpoint();
        }
    }

    @Override
    public void onStreamOpen(StreamConnection connection) {
        super.onStreamOpen(connection);
        opened = true;
        deadline.cancel();
        if (over) {
            return;
        }
        if (!UpgradeRequest.isAnswer(connection.greeting())) {
            giveUpOnAddress("Something else listens at the upgrade listener.");
        } else {
            connectMarked();
        }
    }

    private void connectMarked() {
        connecting = true;
        marked = true;
        try {
            SynMark.connect(tcp, ends.remote(), calls);
        } catch (IOException cause) {
            fail(cause);
            return;
        }
        try {
            interest = loop.events.register(descriptor, IoLoop.IN | IoLoop.OUT, _ -> onTcpReady());
        } catch (IOException refusal) {
            giveUp(String.valueOf(refusal.getMessage()));
        }
    }

    private void connectByTcp() throws IOException {
        if (!connecting) {
            connecting = true;
            tcp.connect(ends.remote());
        }
    }

    private void onTcpReady() {
        if (!connected) {
            if (!calls.isConnected(descriptor)) {
                giveUp("The TCP connect failed.");
                return;
            }
            connected = true;
            Objects.requireNonNull(interest).want(IoLoop.IN);
            deadline.start(timeoutNanos);
            slow.start(context.listenerChecks.slowNanos);
        }
        try {
            byte[] secret = token.takeFrom(descriptor, calls);
            if (secret != null && secret.length == 0) {
                giveUpOnAddress(FOREIGN_ENDPOINT);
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
            giveUpOnAddress("The upgrade listener spoke out of turn.");
        } else if (!over) {
            if (isBootstrapSpare() && message.length() == 1 && message.getByte(0) == MAY_CLOSE_BOOTSTRAP) {
                loop.handshake().closeBootstrap();
            }
            upgraded = upgrade(tcp);
            over = true;
            loop.noteChange();
        }
    }

    private void giveUpOnAddress(String reason) {
        if (!over) {
            context.negativeCache.note(ends.remote(), reason, NegativeCache.AFTER_SILENCE);
        }
        giveUp(reason);
    }

    @Override
    void giveUp(String reason) {
        if (over) {
            return;
        }
        deadline.start(context.listenerChecks.slowNanos);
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
            loop.registrations.watch(socket);
        }
    }

    private void fail(IOException cause) {
        failure = cause;
        end();
        loop.registrations.wakeInterested();
    }

    private void end() {
        over = true;
        stopWatching();
        abortSide();
    }

    private void stopWatching() {
        deadline.cancel();
        slow.cancel();
        if (interest != null) {
            interest.close();
            interest = null;
        }
    }

    /** Any thread. */
    @Override
    public int events() {
        return failure != null ? IoLoop.ERROR_OR_HANGUP : upgraded != null ? IoLoop.OUT : 0;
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
            UpgradedBackend backend = upgraded;
            return backend != null && tcp.finishConnect() ? backend : null;
        }
        ChannelBackend backend = fallback.finish();
        Duration span = negativeEntry;
        if (backend != null && span != null) {
            // Only now: a server that is down may come back with its upgrade listener.
            context.negativeCache.note(ends.remote(), fallback.backend().reason, span);
        }
        return backend;
    }

    /** Any thread. */
    @Override
    public void cancel() throws IOException {
        loop.enter();
        try {
            if (!over) {
                if (deadline.isRunning() && System.nanoTime() - startNanos > SUSPICIOUS_NANOS) {
                    context.negativeCache.note(
                            ends.remote(), "The upgrade listener was slow to answer.", NegativeCache.AFTER_REFUSAL);
                }
                end();
            }
        } finally {
            loop.leave();
        }
        UpgradedBackend backend = upgraded;
        PendingTcpConnect fallback = plain;
        if (backend != null) {
            backend.close();
        } else if (fallback != null) {
            fallback.cancel();
        }
    }
}
