package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Transport;
import io.farwire.internal.delivery.Delivery;
import io.farwire.internal.delivery.DeliverySettings;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.PathSnapshot;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What carries a connection's frames and transfers. One that has a card, or may get one, has a {@link Delivery}. Any other keeps
 * to one link for life, and uses that directly.
 */
final class ConnectionLinks {
    /** Its large messages, its arena, and as many again that are being withdrawn. */
    private static final int RANGES_BESIDE_GRANTS = 64;

    private static final int LARGEST_STRIPE = 1 << 20;

    private final HandshakeResult handshake;
    private final Counters counters;
    private final @Nullable Delivery delivery;
    private Link.@Nullable Receiver receiver;
    private Runnable onPathChange = () -> {};
    private Runnable onHeard = () -> {};
    private BiConsumer<PathStats, @Nullable FarwireException> onPathEvent = (_, _) -> {};

    ConnectionLinks(NodeContext node, LinkContext context, HandshakeResult handshake, ConnectionScheduler scheduler) {
        this.handshake = handshake;
        counters = context.counters();
        delivery = handshake.finder() == null && handshake.link().directAccess() == null
                ? null
                : newDelivery(node, context, new Upward(scheduler));
    }

    private Delivery newDelivery(NodeContext node, LinkContext context, Delivery.Owner owner) {
        SortedMap<Integer, Link> links = new TreeMap<>();
        Optional.ofNullable(handshake.watch()).ifPresent(socket -> links.put(0, socket));
        links.put(handshake.pathId(), handshake.link());
        DeliverySettings settings = new DeliverySettings(
                handshake.isClient(),
                handshake.remoteAddress(),
                node.config().handshake().outageLimit(),
                handshake.allowsTcp(),
                handshake.fallbacks().stream().noneMatch(fallback -> fallback.transport() == Transport.RDMA),
                2 * (node.config().connection().maxGrants() + RANGES_BESIDE_GRANTS),
                Math.min(node.config().queuePair().maxTransfer(), LARGEST_STRIPE));
        return new Delivery(settings, context, node.pool(), links, handshake.finder(), owner);
    }

    Link link() {
        return delivery == null ? handshake.link() : delivery;
    }

    /** A card cannot encrypt what it moves by itself. So with encryption frames carry everything, and the peer is given no remote key. */
    RemoteMemory remoteMemory() {
        return delivery == null || handshake.security().isEncrypted() ? RemoteMemory.NONE : delivery;
    }

    /** Takes over the links, from their next frame on. The others are as in {@link Delivery.Owner}. */
    void open(
            Link.Receiver router,
            Runnable pathChanged,
            Runnable heard,
            BiConsumer<PathStats, @Nullable FarwireException> pathEvent) {
        receiver = router;
        onPathChange = pathChanged;
        onHeard = heard;
        onPathEvent = pathEvent;
        if (delivery != null) {
            delivery.deliverTo(router);
            return;
        }
        handshake.link().deliverTo(router);
        Optional.ofNullable(handshake.watch()).ifPresent(socket -> socket.deliverTo(new SocketWatcher(router)));
    }

    /** As {@link Link#onBeat()}. */
    boolean onBeat() {
        return link().onBeat();
    }

    /** As {@link PathControl#endCardPath()}. */
    boolean endCardPath() {
        return delivery != null && delivery.endCardPath();
    }

    /** Any thread. */
    List<PathStats> paths() {
        if (delivery != null) {
            return delivery.paths();
        }
        long bytes = Stream.of(
                        Metric.BYTES_SUBMITTED,
                        Metric.BYTES_RECEIVED,
                        Metric.REGION_BYTES_READ,
                        Metric.REGION_BYTES_WRITTEN)
                .mapToLong(counters::get)
                .sum();
        return List.of(new PathSnapshot(handshake.link().transport(), Optional.empty(), bytes, true));
    }

    /** The data link may be full, or slower than the closing socket, so a last word goes on each. */
    void sendOnEach(int tag, byte[] body) {
        link().send(tag, body);
        Link socket = handshake.watch();
        if (delivery == null && socket != null) {
            socket.send(tag, body);
        }
    }

    void close() {
        link().close();
        Link socket = handshake.watch();
        if (socket != null) {
            socket.close();
        }
    }

    /** The delivery is made before the parts that it reports to. */
    private final class Upward implements Delivery.Owner {
        private final ConnectionScheduler scheduler;

        Upward(ConnectionScheduler scheduler) {
            this.scheduler = scheduler;
        }

        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {
            Objects.requireNonNull(receiver).onFrame(tag, memory, offset, length);
        }

        @Override
        public void onSpace() {
            scheduler.pumpSoon();
        }

        @Override
        public void onBroken(FarwireException cause) {
            scheduler.lose(cause);
        }

        @Override
        public void onPathChange() {
            onPathChange.run();
        }

        @Override
        public void onPathEvent(PathStats path, @Nullable FarwireException failure) {
            onPathEvent.accept(path, failure);
        }

        @Override
        public void onHeard() {
            onHeard.run();
        }

        @Override
        public void crash(Throwable thrown) {
            scheduler.crash(thrown);
        }
    }
}
