package io.farwire.internal.runtime.stats;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.LatencyHistogram;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.WaitReason;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@link Stats}, copied. */
public record Snapshot(
        Map<Metric, Long> values,
        Map<Fallback.Reason, Long> fallbacks,
        Map<String, Long> portCounters,
        Map<Transport, Long> transports,
        Map<WaitReason, Long> waits,
        Map<FarwireException.Code, Long> closes,
        LatencyHistogram requestLatency)
        implements Stats {
    public Snapshot {
        values = sorted(values);
        fallbacks = sorted(fallbacks);
        portCounters = sorted(portCounters);
        transports = sorted(transports);
        waits = sorted(waits);
        closes = sorted(closes);
    }

    private static <K> Map<K, Long> sorted(Map<K, Long> counts) {
        return Collections.unmodifiableMap(new TreeMap<>(counts));
    }

    /** How often each occurs. */
    public static <K> Map<K, Long> count(Stream<K> items) {
        return items.collect(Collectors.groupingBy(item -> item, Collectors.counting()));
    }

    @Override
    public long get(Metric metric) {
        return values.getOrDefault(metric, 0L);
    }

    @Override
    public String toString() {
        return "Stats" + values + ", fallbacks " + fallbacks + ", waits " + waits + ", ports " + portCounters;
    }
}
