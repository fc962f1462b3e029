package io.farwire.internal.runtime.stats;

import io.farwire.Fallback;
import io.farwire.Metric;
import io.farwire.Stats;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** {@link Stats}, copied. */
public record Snapshot(Map<Metric, Long> values, Map<Fallback.Reason, Long> fallbacks, Map<String, Long> portCounters)
        implements Stats {
    public Snapshot {
        values = Collections.unmodifiableMap(new TreeMap<>(values));
        fallbacks = Collections.unmodifiableMap(new TreeMap<>(fallbacks));
        portCounters = Collections.unmodifiableMap(new TreeMap<>(portCounters));
    }

    @Override
    public long get(Metric metric) {
        return values.getOrDefault(metric, 0L);
    }

    @Override
    public String toString() {
        return "Stats" + values + ", fallbacks " + fallbacks + ", ports " + portCounters;
    }
}
