package io.farwire.internal.runtime.stats;

import io.farwire.Metric;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * One value for each {@link Metric}. One thread writes, and any thread reads. The writes are plain, since even an opaque
 * one stops the compiler from sharing the checks of the memory accesses around it; the loop's next iteration publishes them.
 */
@SuppressWarnings("EnumOrdinal") // The ordinals index an array and never leave the process.
public final class Counters {
    private static final VarHandle VALUE = MethodHandles.arrayElementVarHandle(long[].class);

    private final long[] values = new long[Metric.values().length];

    public void add(Metric metric, long amount) {
        values[metric.ordinal()] += amount;
    }

    public void set(Metric metric, long value) {
        values[metric.ordinal()] = value;
    }

    public long get(Metric metric) {
        return (long) VALUE.getOpaque(values, metric.ordinal());
    }
}
