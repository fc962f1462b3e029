package io.farwire.micrometer;

import io.farwire.Fallback;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Stats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToDoubleFunction;

/**
 * Publishes a node's {@link Stats}. Each {@link Metric} becomes a meter such as {@code farwire.messages.submitted},
 * with times in seconds. {@code farwire.fallbacks} is tagged by {@code reason}. {@code farwire.port} is tagged by
 * {@code counter}, and appears once a connection uses the port. Any thread may use it.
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
            FunctionCounter.builder(
                            "farwire.fallbacks", this, _ -> stats().fallbacks().getOrDefault(reason, 0L))
                    .tags(tags.and("reason", reason.name().toLowerCase(Locale.ROOT)))
                    .register(registry);
        }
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

    private void bindPort(String counter, MeterRegistry registry) {
        FunctionCounter.builder(
                        "farwire.port", this, _ -> stats().portCounters().getOrDefault(counter, 0L))
                .tags(tags.and("counter", counter))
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
