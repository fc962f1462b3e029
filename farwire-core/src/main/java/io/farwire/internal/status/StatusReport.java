package io.farwire.internal.status;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.LatencyHistogram;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.WaitReason;
import io.farwire.internal.connection.ConnectionGauges;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.runtime.stats.PathSnapshot;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Describes a node. {@code farwire status --json} prints these fields under the same names, so they may be added to, and not changed. */
final class StatusReport {
    private static final int MOST_FRAMES = 32;

    /** What a connection has none of. */
    private static final Set<Metric> OF_NODE_ONLY = EnumSet.of(
            Metric.CONNECTIONS,
            Metric.PEERS_REFUSED,
            Metric.REGISTRATIONS_REFUSED,
            Metric.REGISTERED_LIMIT_BYTES,
            Metric.BUDGET_USED_BYTES,
            Metric.BUDGET_LIMIT_BYTES,
            Metric.ALLOCATED_BYTES);

    private StatusReport() {}

    static Document of(Inventory node) {
        Stats stats = node.stats();
        Document totals = metrics(Stream.of(Metric.values()), stats::get)
                .put("request_latency", latency(stats.requestLatency()))
                .put("fallbacks", counts(stats.fallbacks()))
                .put("closes", counts(stats.closes()));
        return new Document()
                .put("program", program())
                .put("totals", totals)
                .put("port_counters", counts(stats.portCounters()))
                .put("listeners", node.listeners().stream().map(StatusReport::listener))
                .put("loops", node.loops().stream().map(loop -> loop(loop, node.blockedFor(loop))))
                .put("recent", node.recent().stream().map(StatusReport::event))
                .put(
                        "connections",
                        Stream.concat(
                                node.connections().entrySet().stream()
                                        .map(open -> connection(open.getKey(), open.getValue())),
                                node.plainSockets().stream().map(StatusReport::plainSocket)));
    }

    /** The main class or jar. Its arguments could hold a secret. */
    private static String program() {
        return System.getProperty("sun.java.command", "").split(" ", 2)[0];
    }

    /** Each set has its own time, for rates, since a long answer takes a while. */
    private static Document metrics(Stream<Metric> metrics, ToLongFunction<Metric> value) {
        Document document = new Document().put("clock_nanos", System.nanoTime());
        metrics.forEach(metric -> document.put(name(metric), value.applyAsLong(metric)));
        return document;
    }

    private static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static Document counts(Map<?, Long> counts) {
        Document document = new Document();
        counts.forEach((key, count) -> document.put(key.toString(), count));
        return document;
    }

    private static Document latency(LatencyHistogram histogram) {
        return new Document()
                .put("count", histogram.count())
                .put("p50_ns", histogram.percentileNanos(50))
                .put("p99_ns", histogram.percentileNanos(99));
    }

    private static Document listener(Inventory.Listening listener) {
        Document document = new Document().put("address", listener.address());
        listener.failure().ifPresent(failure -> document.put("failure", failure));
        return document;
    }

    private static Document loop(EventLoop loop, Duration blocked) {
        Thread owner = loop.owner();
        Stream<StackTraceElement> stack =
                owner == null || blocked.isZero() ? Stream.empty() : Stream.of(owner.getStackTrace());
        return new Document()
                .put("thread", owner == null ? "" : owner.getName())
                .put("lag_ns", loop.lagNanos())
                .put("blocked_ns", blocked.toNanos())
                .put("stack", stack.limit(MOST_FRAMES).map(StackTraceElement::toString));
    }

    private static Document event(History.Entry entry) {
        return new Document()
                .put("time_ms", entry.time().toEpochMilli())
                .put("event", name(entry.kind()))
                .put("peer", UserText.address(entry.peer()))
                .put("subject", entry.subject())
                .put("cause", entry.cause())
                .put("detail", entry.detail());
    }

    private static Document connection(ManagedConnection managed, long number) {
        Connection connection = managed.connection();
        ConnectionGauges gauges = managed.gauges();
        return ends(connection.localAddress(), connection.remoteAddress(), connection.transport())
                .put("id", number)
                .put("encrypted", connection.security().isEncrypted())
                .put("authenticated", connection.security().isAuthenticated())
                .put("paths", connection.paths().stream().map(StatusReport::path))
                .put("fallbacks", connection.fallbacks().stream().map(StatusReport::fallback))
                .put("waiting_for", gauges.waits().stream().map(WaitReason::toString))
                .put("request_latency", latency(gauges.requestLatency().snapshot()))
                .put(
                        "metrics",
                        metrics(Stream.of(Metric.values()).filter(Predicate.not(OF_NODE_ONLY::contains)), gauges::get));
    }

    /** Its bytes go straight to the kernel, so nothing counts them. */
    private static Document plainSocket(Inventory.PlainSocket socket) {
        return ends(socket.local(), socket.remote(), Transport.TCP)
                .put("encrypted", false)
                .put("plain_socket", socket.reason())
                .put("paths", List.of(path(new PathSnapshot(Transport.TCP, Optional.empty(), 0, true))));
    }

    private static Document ends(InetSocketAddress local, InetSocketAddress remote, Transport transport) {
        return new Document()
                .put("remote", UserText.address(remote))
                .put("local", UserText.address(local))
                .put("transport", transport.toString());
    }

    private static Document path(PathStats path) {
        Document document = new Document().put("transport", path.transport().toString());
        path.device().ifPresent(device -> document.put("device", device));
        return document.put("bytes", path.bytes()).put("up", path.isUp());
    }

    private static Document fallback(Fallback fallback) {
        return new Document()
                .put("transport", fallback.transport().toString())
                .put("reason", fallback.reason().name())
                .put("detail", fallback.detail())
                .put("temporary", fallback.isTemporary());
    }
}
