package io.farwire.internal.node;

import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.ResumableConnections;
import io.farwire.internal.handshake.auth.KeyExchangeQueue;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.spi.HostedNode;
import io.farwire.spi.SystemCalls;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A node's transports, and what each form of address asks of them. Any thread may use it. */
final class Transports {
    private final NodeContext node;
    private final Platform platform;
    private final Config config;
    private final RandomGenerator random;
    private final MemoryBudget budget;
    private final long incarnation;
    private final Bootstrap tcp;
    private final KeyExchangeQueue keyExchanges;
    private final AtomicInteger windows = new AtomicInteger();
    private final Map<Transport, Upgrade> upgrades = new EnumMap<>(Transport.class);
    private final Optional<RdmaProvider> rdma;
    private final ResumableConnections resumable = new ResumableConnections();

    Transports(NodeContext node, Platform platform) {
        this.node = node;
        this.platform = platform;
        this.config = node.config();
        this.random = node.random();
        this.budget = node.pool().budget();
        this.incarnation = random.nextLong();
        this.tcp = platform.tcp(node);
        this.keyExchanges = new KeyExchangeQueue(node.workers());
        this.rdma = platform.rdma(node);
        platform.shm(node).ifPresent(shm -> upgrades.put(Transport.SHM, shm));
        rdma.ifPresent(card -> upgrades.put(Transport.RDMA, card));
    }

    Bootstrap bootstrap(Address.Scheme scheme) throws FarwireException {
        if (scheme != Address.Scheme.RDMACM) {
            return tcp;
        }
        return rdma.orElseThrow(
                () -> Failures.undelivered(
                        FarwireException.Code.TRANSPORT_UNAVAILABLE,
                        "rdmacm:// needs native calls, which Farwire makes only on Linux, and not with the setting native=false. Use host:port."));
    }

    /** @param onReached as in {@link Platform#unixSockets} */
    Bootstrap bootstrap(HostedNode.BootstrapTransport bootstrap, Consumer<SystemCalls.Credentials> onReached)
            throws FarwireException {
        return switch (bootstrap) {
            case TCP -> tcp;
            case UNIX_SOCKET -> platform.unixSockets(node, onReached);
            case CONNECTION_MANAGER -> bootstrap(Address.Scheme.RDMACM);
        };
    }

    /** What this end brings to one handshake. Its window counts until {@link #windowClosed()}. A server has no {@code host} to give. */
    HandshakeOffer offer(
            Address.Scheme scheme, EventLoop loop, byte[] application, byte @Nullable [] onlyKey, String host) {
        Greeting greeting = new Greeting(incarnation, config.connection().maxGrants(), application);
        Set<Transport> allowed = switch (scheme) {
            case AUTO -> config.node().transports();
            case RDMA, RDMACM -> Set.of(Transport.RDMA);
            case SHM -> Set.of(Transport.SHM);
            case TCP -> Set.of(Transport.TCP);
        };
        int window = budget.window(config.lane().receiveWindow(), windowOpened());
        Config own = onlyKey == null ? config : config.withOnly(onlyKey);
        LinkContext context = new LinkContext(loop, Hello.of(own, allowed, window), new Counters());
        // No certificate names the zone of an IPv6 address.
        String serverName = host.contains("%") ? host.substring(0, host.indexOf('%')) : host;
        return new HandshakeOffer(
                own.handshake(), random, keyExchanges, context, greeting, upgrades, tcp, resumable, serverName);
    }

    long registeredBytes() {
        return rdma.map(RdmaProvider::registeredBytes).orElse(0L);
    }

    Map<Metric, Long> lockLimit() {
        return rdma.map(RdmaProvider::lockLimit).orElse(Map.of());
    }

    Map<String, Long> portCounters() {
        return rdma.map(RdmaProvider::portCounters).orElse(Map.of());
    }

    void close() {
        rdma.ifPresent(RdmaProvider::close);
    }

    /** Counts a handshake or a connection, each of which has promised its peer a window, and returns their number. */
    int windowOpened() {
        return windows.incrementAndGet();
    }

    void windowClosed() {
        windows.decrementAndGet();
    }

    /** A way to each address of a host. It may block on the name service. */
    List<Handshake.Opener> targets(Address address) throws FarwireException {
        List<InetSocketAddress> addresses = interleaved(resolve(address));
        Bootstrap bootstrap = bootstrap(address.scheme());
        return addresses.stream()
                .<Handshake.Opener>map(to -> (context, receiver) -> bootstrap.dial(context, to, receiver))
                .toList();
    }

    /** The families take turns, as in RFC 8305, so that a dead one costs a single delay. */
    static List<InetSocketAddress> interleaved(List<InetSocketAddress> addresses) {
        Map<Class<?>, Integer> turnsTaken = new HashMap<>();
        Map<InetSocketAddress, Integer> turns = new LinkedHashMap<>();
        addresses.forEach(address ->
                turns.put(address, turnsTaken.merge(address.getAddress().getClass(), 1, Integer::sum)));
        return turns.entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    static boolean isLiteral(String host) {
        try {
            var _ = InetAddress.ofLiteral(host);
            return true;
        } catch (IllegalArgumentException name) {
            return false;
        }
    }

    /** It may block on the name service. */
    static List<InetSocketAddress> resolve(Address address) throws FarwireException {
        try {
            return Arrays.stream(InetAddress.getAllByName(address.host()))
                    .map(host -> new InetSocketAddress(host, address.port()))
                    .toList();
        } catch (UnknownHostException unknown) {
            throw new FarwireException(
                    FarwireException.Code.BAD_ADDRESS,
                    "The host name '" + address.host() + "' is unknown. Check its spelling, or use an IP address.",
                    unknown,
                    true,
                    null);
        }
    }
}
