package io.farwire.benchmarks;

import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;

/** One way to do some work. Each call of {@code run} is one whole run, with its own warm-up. */
public record Contender(String name, Supplier<Map<Figure, Double>> run) {
    public Contender named(String other) {
        return new Contender(other, run);
    }

    /** For work that is slow and steady: the first run's figures serve for every round. */
    public Contender once() {
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        return new Contender(name, () -> {
            if (figures.isEmpty()) {
                figures.putAll(run.get());
            }
            return figures;
        });
    }
}
