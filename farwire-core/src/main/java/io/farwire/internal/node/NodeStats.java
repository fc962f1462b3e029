package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.handshake.RefusalLog;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Snapshot;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Adds up a node's connections. A closed one leaves its counters behind, so that no total ever falls. */
final class NodeStats {
    private final Set<ManagedConnection> open = new LinkedHashSet<>();
    private final Map<Metric, Long> ofClosed = new EnumMap<>(Metric.class);
    private final Map<Fallback.Reason, Long> fallbacks = new EnumMap<>(Fallback.Reason.class);

    private final Set<Fallback.Reason> warned = ConcurrentHashMap.newKeySet();

    private final RefusalLog refusals;

    NodeStats(RefusalLog refusals) {
        this.refusals = refusals;
    }

    void refused(InetSocketAddress peer, FarwireException why) {
        refusals.add(peer, why);
    }

    void opened(ManagedConnection session) {
        Connection connection = session.connection();
        synchronized (this) {
            open.add(session);
            connection.fallbacks().forEach(fallback -> fallbacks.merge(fallback.reason(), 1L, Long::sum));
        }
        connection.fallbacks().stream()
                .filter(fallback -> missesCard(fallback) && warned.add(fallback.reason()))
                .forEach(fallback -> Log.warn(
                        "The connection to %s is on TCP, and will move to RDMA when it can. %s This is logged once for each reason."
                                .formatted(connection.remoteAddress(), fallback.detail())));
    }

    /** Whether there is a card, which the settings allow, and it is not being used. */
    private static boolean missesCard(Fallback fallback) {
        return fallback.transport() == Transport.RDMA
                && (fallback.isTemporary() || fallback.reason() == Fallback.Reason.NO_COMMON_NETWORK);
    }

    synchronized void closed(ManagedConnection session) {
        open.remove(session);
        for (Metric metric : Metric.values()) {
            if (metric.kind() == Metric.Kind.COUNTER) {
                ofClosed.merge(metric, session.measure(metric), Long::sum);
            }
        }
    }

    synchronized List<Connection> connections() {
        return open.stream().map(ManagedConnection::connection).toList();
    }

    /** What the open connections of one loop have yet to get confirmed. */
    synchronized List<FarwireException> unconfirmed(EventLoop loop, FarwireException.Code code, String why) {
        return open.stream()
                .filter(session -> session.connection().executor().equals(loop))
                .<FarwireException>mapMulti((session, found) ->
                        Optional.ofNullable(session.unconfirmed(code, why)).ifPresent(found))
                .toList();
    }

    /** @param ofNode figures that the node knows better than its connections do */
    synchronized Stats snapshot(Map<Metric, Long> ofNode, Map<String, Long> portCounters) {
        Map<Metric, Long> values = new EnumMap<>(Metric.class);
        for (Metric metric : Metric.values()) {
            long value = ofClosed.getOrDefault(metric, 0L);
            for (ManagedConnection session : open) {
                long own = session.measure(metric);
                value = metric.kind() == Metric.Kind.WORST ? Math.max(value, own) : value + own;
            }
            values.put(metric, value);
        }
        values.putAll(ofNode);
        values.put(Metric.PEERS_REFUSED, refusals.count());
        return new Snapshot(values, fallbacks, portCounters);
    }
}
