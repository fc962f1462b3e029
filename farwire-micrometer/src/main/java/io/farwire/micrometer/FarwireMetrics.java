package io.farwire.micrometer;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.WaitReason;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/**
 * Publishes a node's {@link Stats}. Each {@link Metric} becomes a meter such as {@code farwire.messages.submitted}, with times in seconds.
 * No tag names a peer or a connection, so the number of meters does not grow with the traffic. {@code farwire.port} appears once a connection
 * uses the port. Any thread may use it.
 */
public final class FarwireMetrics implements MeterBinder {
    /** A snapshot visits every connection, so the meters of one scrape share one. */
    private static final long FRESH_NANOS = 100_000_000;

    private static final double NANOS_PER_SECOND = 1e9;

    private final Node node;
    private final Tags tags;
    private final List<MeterRegistry> registries = new CopyOnWriteArrayList<>();
    private final Set<String> portCounters = ConcurrentHashMap.newKeySet();
    private Stats snapshot;
    private long takenAt = System.nanoTime();

    /** Binds {@code node}, with {@code tags} on every meter. The node stays the caller's to close. */
    public FarwireMetrics(Node node, Tag... tags) {
        this.node = node;
        this.tags = Tags.of(tags);
        this.snapshot = node.stats();
    }

    // Micrometer holds a meter's object weakly and its function strongly, so each function captures this binder.
    @Override
    public void bindTo(MeterRegistry registry) {
        registries.add(registry);
        for (Metric metric : Metric.values()) {
            bind(metric, registry);
        }
        for (Fallback.Reason reason : Fallback.Reason.values()) {
            counter(
                    "farwire.fallbacks",
                    tag("reason", reason),
                    stats -> stats.fallbacks().getOrDefault(reason, 0L),
                    registry);
        }
        for (FarwireException.Code code : FarwireException.Code.values()) {
            counter("farwire.closes", tag("code", code), stats -> stats.closes().getOrDefault(code, 0L), registry);
        }
        for (Transport transport : Transport.values()) {
            gauge(
                    "farwire.transport.connections",
                    tag("transport", transport),
                    stats -> stats.transports().getOrDefault(transport, 0L),
                    registry);
        }
        for (WaitReason reason : WaitReason.values()) {
            gauge(
                    "farwire.waiting.connections",
                    tag("reason", reason),
                    stats -> stats.waits().getOrDefault(reason, 0L),
                    registry);
        }
        bindLatency(registry);
        portCounters.forEach(counter -> bindPort(counter, registry));
    }

    private void bind(Metric metric, MeterRegistry registry) {
        boolean isTime = metric.name().endsWith("_NANOS");
        String name = "farwire."
                + metric.name().replace("_NANOS", "").replace('_', '.').toLowerCase(Locale.ROOT);
        String unit = isTime ? "seconds" : null;
        ToDoubleFunction<FarwireMetrics> value = _ -> stats().get(metric) / (isTime ? NANOS_PER_SECOND : 1);
        if (metric.kind() == Metric.Kind.COUNTER) {
            FunctionCounter.builder(name, this, value).baseUnit(unit).tags(tags).register(registry);
        } else {
            Gauge.builder(name, this, value).baseUnit(unit).tags(tags).register(registry);
        }
    }

    /** A {@code Timer} would have to be told of each request, so the buckets are counters, with the tag that Prometheus expects. */
    private void bindLatency(MeterRegistry registry) {
        FunctionTimer.builder(
                        "farwire.request.latency",
                        this,
                        _ -> stats().requestLatency().count(),
                        _ -> (double) stats().requestLatency().totalNanos(),
                        TimeUnit.NANOSECONDS)
                .tags(tags)
                .register(registry);
        for (long bound : stats().requestLatency().buckets().keySet()) {
            String seconds = bound == Long.MAX_VALUE
                    ? "+Inf"
                    : BigDecimal.valueOf(bound, 9).stripTrailingZeros().toPlainString();
            counter(
                    "farwire.request.latency.histogram",
                    Tag.of("le", seconds),
                    stats -> stats.requestLatency().buckets().getOrDefault(bound, 0L),
                    registry);
        }
    }

    private void bindPort(String name, MeterRegistry registry) {
        counter(
                "farwire.port",
                Tag.of("counter", name),
                stats -> stats.portCounters().getOrDefault(name, 0L),
                registry);
    }

    private static Tag tag(String key, Enum<?> value) {
        return Tag.of(key, value.name().toLowerCase(Locale.ROOT));
    }

    private void counter(String name, Tag tag, ToDoubleFunction<Stats> value, MeterRegistry registry) {
        FunctionCounter.builder(name, this, _ -> value.applyAsDouble(stats()))
                .tags(tags.and(tag))
                .register(registry);
    }

    private void gauge(String name, Tag tag, ToDoubleFunction<Stats> value, MeterRegistry registry) {
        Gauge.builder(name, this, _ -> value.applyAsDouble(stats()))
                .tags(tags.and(tag))
                .register(registry);
    }

    private Stats stats() {
        Stats stats = refreshed();
        for (String counter : stats.portCounters().keySet()) {
            if (portCounters.add(counter)) {
                registries.forEach(registry -> bindPort(counter, registry));
            }
        }
        return stats;
    }

    private synchronized Stats refreshed() {
        if (System.nanoTime() - takenAt > FRESH_NANOS) {
            snapshot = node.stats();
            takenAt = System.nanoTime();
        }
        return snapshot;
    }
}
