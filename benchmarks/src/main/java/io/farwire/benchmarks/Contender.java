package io.farwire.benchmarks;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** One way to do some work. Each call of {@code run} is one whole run, with its own warm-up. */
public record Contender(String name, Supplier<Map<Figure, Double>> run) {
    /** Contenders that share each run. There is another when one of them is asked for its figures a second time. */
    public static List<Contender> together(List<String> names, Supplier<List<Map<Figure, Double>>> run) {
        Map<Integer, Map<Figure, Double>> unread = new HashMap<>();
        return IntStream.range(0, names.size())
                .mapToObj(index -> new Contender(names.get(index), () -> {
                    if (!unread.containsKey(index)) {
                        List<Map<Figure, Double>> figures = run.get();
                        IntStream.range(0, figures.size()).forEach(each -> unread.put(each, figures.get(each)));
                    }
                    return Objects.requireNonNull(unread.remove(index));
                }))
                .toList();
    }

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
