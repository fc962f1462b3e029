package io.farwire.internal.node;

import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Verdicts;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/** A node's transports, and what each form of address asks of them. Any thread may use it. */
final class Transports {
    private final NodeContext node;
    private final long incarnation;
    private final Bootstrap tcp;
    private final AtomicInteger windows = new AtomicInteger();
    private final Map<Transport, Upgrade> upgrades = new EnumMap<>(Transport.class);
    final Optional<RdmaProvider> rdma;

    Transports(NodeContext node, Platform platform) {
        this.node = node;
        this.incarnation = node.random().nextLong();
        this.tcp = platform.tcp(node);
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

    Greeting greeting(byte[] application) {
        return new Greeting(incarnation, node.config().get(AllSettings.MAX_GRANTS), application);
    }

    HandshakeOffer offer(Address.Scheme scheme, EventLoop loop, Greeting greeting) {
        Set<Transport> allowed = switch (scheme) {
            case AUTO -> node.config().get(AllSettings.TRANSPORTS);
            case RDMA, RDMACM -> Set.of(Transport.RDMA);
            case SHM -> Set.of(Transport.SHM);
            case TCP -> Set.of(Transport.TCP);
        };
        int window = node.pool().budget().window(node.config().get(AllSettings.RECEIVE_WINDOW), windowOpened());
        LinkContext context = new LinkContext(loop, Hello.of(node.config(), allowed, window), new Counters());
        return new HandshakeOffer(node, context, greeting, upgrades);
    }

    /** Counts a handshake or a connection, each of which has promised its peer a window, and returns their number. */
    int windowOpened() {
        return windows.incrementAndGet();
    }

    void windowClosed() {
        windows.decrementAndGet();
    }

    /** It may block on the name service. */
    static List<InetSocketAddress> resolve(Address address) throws FarwireException {
        try {
            return Arrays.stream(InetAddress.getAllByName(address.host()))
                    .map(host -> new InetSocketAddress(host, address.port()))
                    .toList();
        } catch (UnknownHostException unknown) {
            throw Verdicts.failure(
                    FarwireException.Code.BAD_ADDRESS,
                    "The host name '" + address.host() + "' is unknown. Check its spelling, or use an IP address.",
                    unknown,
                    true,
                    null);
        }
    }
}
