package io.farwire.benchmarks;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The figures of each contender in each round. */
final class Results {
    /** One value from each round, in rising order. */
    record Spread(List<Double> sorted) {
        static Spread of(DoubleStream values) {
            return new Spread(values.sorted().boxed().toList());
        }

        double median() {
            return sorted.get(sorted.size() / 2);
        }

        String describe(DoubleFunction<String> format) {
            String lowest = format.apply(sorted.getFirst());
            String highest = format.apply(sorted.getLast());
            return lowest.equals(highest) ? lowest : "%s (%s to %s)".formatted(format.apply(median()), lowest, highest);
        }
    }

    private final Map<Contender, List<Map<Figure, Double>>> runs = new LinkedHashMap<>();

    /** Contenders run in the order in which they are first entered. */
    void enter(Contender contender) {
        runs.putIfAbsent(contender, new ArrayList<>());
    }

    void runRound() {
        runs.forEach((contender, rounds) -> {
            rounds.add(contender.run().get());
            System.err.println(contender.name() + ": " + rounds.getLast());
        });
    }

    Spread of(Contender contender, Figure figure) {
        return Spread.of(DoubleStream.of(values(contender, figure)));
    }

    /** Taken round by round, so that what the machine does to both at once cancels. */
    Spread ratio(Contender ours, Contender peer, Figure figure) {
        double[] above = values(ours, figure);
        double[] below = values(peer, figure);
        return Spread.of(IntStream.range(0, above.length).mapToDouble(round -> above[round] / below[round]));
    }

    private double[] values(Contender contender, Figure figure) {
        return Objects.requireNonNull(runs.get(contender)).stream()
                .mapToDouble(run -> Objects.requireNonNull(run.get(figure), contender.name() + " gave no " + figure))
                .toArray();
    }
}
