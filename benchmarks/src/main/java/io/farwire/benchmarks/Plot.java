package io.farwire.benchmarks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Data for one of the gnuplot scripts in {@code benchmarks/plots}, which takes the files that start with its name. */
sealed interface Plot {
    String file();

    List<Contender> contenders();

    /** Tab-separated, under a line of headings. */
    List<String> lines(Results results);

    /** What the plot adds to the table. */
    default List<Row> rows(Results results) {
        return List.of();
    }

    /** Round trips by percentile, with a curve for each contender. */
    record Latency(String name, String title, List<Contender> contenders) implements Plot {
        @Override
        public String file() {
            return "latency-" + name + ".tsv";
        }

        @Override
        public List<String> lines(Results results) {
            List<String> lines =
                    new ArrayList<>(List.of(line(title, contenders.stream().map(Contender::name))));
            Figure.PERCENTILES.forEach((percent, figure) -> lines.add(line(
                    percent,
                    contenders.stream().map(each -> results.of(each, figure).median()))));
            return lines;
        }
    }

    /** Throughput by size, with a contender for each size. */
    record Sweep(String transport, List<Integer> sizes, List<Contender> contenders) implements Plot {
        private static final Figure FIGURE = Figure.BYTES_PER_SECOND;

        @Override
        public String file() {
            return "sweep-" + transport + ".tsv";
        }

        @Override
        public List<String> lines(Results results) {
            List<String> lines = new ArrayList<>(List.of(line("bytes", Stream.of(transport, "lowest", "highest"))));
            for (int i = 0; i < sizes.size(); i++) {
                Results.Spread spread = results.of(contenders.get(i), FIGURE);
                List<Double> all = spread.sorted();
                lines.add(line(sizes.get(i), Stream.of(spread.median(), all.getFirst(), all.getLast())));
            }
            return lines;
        }

        @Override
        public List<Row> rows(Results results) {
            int worst = IntStream.range(1, sizes.size())
                    .boxed()
                    .min(Comparator.comparingDouble(i -> results.ratio(contenders.get(i), contenders.get(i - 1), FIGURE)
                            .median()))
                    .orElseThrow();
            Contender larger = contenders.get(worst);
            String work = "Worst step on " + transport + ", to " + larger.name();
            return List.of(new Row(work, FIGURE, "at least 0.85", larger, contenders.get(worst - 1)));
        }
    }

    private static String line(Object first, Stream<?> rest) {
        return Stream.concat(Stream.of(first), rest).map(String::valueOf).collect(Collectors.joining("\t"));
    }
}
