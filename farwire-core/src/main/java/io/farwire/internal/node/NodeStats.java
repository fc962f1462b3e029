package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.internal.connection.ConnectionGauges;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.handshake.RefusalLog;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.runtime.stats.LatencyCounts;
import io.farwire.internal.runtime.stats.Snapshot;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;

/** Adds up a node's connections. A closed one leaves its counters behind, so that no total ever falls. */
final class NodeStats {
    /** Each with a number that no other of the node's has had. */
    private final Map<ManagedConnection, Long> open = new LinkedHashMap<>();

    private final Map<Metric, Long> ofClosed = new EnumMap<>(Metric.class);
    private final LatencyCounts latencyOfClosed = new LatencyCounts();
    private final Map<Fallback.Reason, Long> fallbacks = new EnumMap<>(Fallback.Reason.class);

    private final Set<Fallback.Reason> warned = ConcurrentHashMap.newKeySet();

    private final RefusalLog refusals;
    private final History history;
    private long opened;

    NodeStats(RefusalLog refusals, History history) {
        this.refusals = refusals;
        this.history = history;
    }

    void refused(InetSocketAddress peer, FarwireException why) {
        refusals.add(peer, why);
        history.refused(peer, why);
    }

    void opened(ManagedConnection session) {
        Connection connection = session.connection();
        synchronized (this) {
            open.put(session, ++opened);
            connection.fallbacks().forEach(fallback -> fallbacks.merge(fallback.reason(), 1L, Long::sum));
        }
        connection.fallbacks().stream()
                .filter(fallback -> missesCard(fallback) && warned.add(fallback.reason()))
                .forEach(fallback -> Log.warn(
                        "The connection to %s is on TCP, and keeps looking for something faster. %s This is logged once for each reason."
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
                ofClosed.merge(metric, session.gauges().get(metric), Long::sum);
            }
        }
        latencyOfClosed.add(session.gauges().requestLatency());
    }

    /** The open connections, oldest first, with their numbers. */
    synchronized Map<ManagedConnection, Long> numbered() {
        return new LinkedHashMap<>(open);
    }

    synchronized List<Connection> connections() {
        return open.keySet().stream().map(ManagedConnection::connection).toList();
    }

    /** What the open connections of one loop have yet to get confirmed. */
    synchronized List<FarwireException> unconfirmed(EventLoop loop, FarwireException.Code code, String why) {
        return open.keySet().stream()
                .filter(session -> session.connection().executor().equals(loop))
                .<FarwireException>mapMulti((session, found) ->
                        Optional.ofNullable(session.unconfirmed(code, why)).ifPresent(found))
                .toList();
    }

    /** @param ofNode figures that the node knows better than its connections do */
    Stats snapshot(Map<Metric, Long> ofNode, Map<String, Long> portCounters) {
        Map<Metric, Long> values;
        Map<Fallback.Reason, Long> passedOver;
        LatencyCounts latency = new LatencyCounts();
        List<ManagedConnection> sessions;
        // A connection that closes from here on is still in the list. The loops need not wait for the rest.
        synchronized (this) {
            values = new EnumMap<>(ofClosed);
            passedOver = new EnumMap<>(fallbacks);
            latency.add(latencyOfClosed);
            sessions = List.copyOf(open.keySet());
        }
        List<ConnectionGauges> gauges =
                sessions.stream().map(ManagedConnection::gauges).toList();
        for (Metric metric : Metric.values()) {
            LongStream each = gauges.stream().mapToLong(own -> own.get(metric));
            values.merge(metric, metric.kind() == Metric.Kind.WORST ? each.max().orElse(0) : each.sum(), Long::sum);
        }
        values.putAll(ofNode);
        values.put(Metric.PEERS_REFUSED, refusals.count());
        gauges.forEach(own -> latency.add(own.requestLatency()));
        return new Snapshot(
                values,
                passedOver,
                portCounters,
                Snapshot.count(
                        sessions.stream().map(session -> session.connection().transport())),
                Snapshot.count(gauges.stream().flatMap(own -> own.waits().stream())),
                history.closes(),
                latency.snapshot());
    }
}
