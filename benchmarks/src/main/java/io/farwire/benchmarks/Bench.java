package io.farwire.benchmarks;

import io.farwire.testkit.Lab;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Runs a suite's contenders in turn, several times round, and prints its rows as a Markdown table. */
public final class Bench implements AutoCloseable {
    private final int rounds;
    private final int millis;
    private final List<JvmPair> pairs = new ArrayList<>();
    private final Map<Contender, List<Map<Figure, Double>>> results = new LinkedHashMap<>();

    Bench(int rounds, int millis) {
        this.rounds = rounds;
        this.millis = millis;
    }

    /** How long each run measures. */
    public int millis() {
        return millis;
    }

    public JvmPair jvms(String... flags) {
        List<String> all = new ArrayList<>(List.of("--enable-native-access=ALL-UNNAMED", "-Xmx2g"));
        if (Lab.inGuest()) {
            // Emulation slows the calls that trigger the compiler a hundredfold. And with both cores spinning, a
            // compiler
            // in the background would displace one end.
            all.addAll(List.of("-Xbatch", "-Dfarwire.idle-timeout=0", "-Dfarwire.connect-timeout=2m"));
            all.addAll(List.of("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:CompileThresholdScaling=0.2"));
        }
        all.addAll(List.of(flags));
        JvmPair pair = new JvmPair(all, millis);
        pairs.add(pair);
        return pair;
    }

    void run(List<Row> rows) {
        for (Row row : rows) {
            results.putIfAbsent(row.ours(), new ArrayList<>());
            row.peers().forEach(peer -> results.putIfAbsent(peer, new ArrayList<>()));
        }
        for (int round = 1; round <= rounds; round++) {
            results.forEach((contender, runs) -> {
                runs.add(contender.run().get());
                System.err.println(contender.name() + ": " + runs.getLast());
            });
        }
        IO.println("| Work | Farwire | Peer | Ratio | Target |\n|---|---|---|---|---|");
        rows.forEach(this::print);
    }

    private void print(Row row) {
        Figure figure = row.figure();
        Optional<Contender> best = row.peers().stream()
                .min(Comparator.comparingDouble(peer -> (figure.isBetterHigh() ? -1 : 1) * median(peer, figure)));
        IO.println("| %s | %s | %s | %s | %s |"
                .formatted(
                        row.work(),
                        describe(row.ours(), figure),
                        best.map(peer -> peer.name() + ": " + describe(peer, figure))
                                .orElse(""),
                        best.map(peer -> Figure.digits(median(row.ours(), figure) / median(peer, figure)))
                                .orElse(""),
                        row.target()));
    }

    private String describe(Contender contender, Figure figure) {
        double[] sorted = sorted(contender, figure);
        return "%s (%s to %s)"
                .formatted(
                        figure.format(median(contender, figure)),
                        figure.format(sorted[0]),
                        figure.format(sorted[sorted.length - 1]));
    }

    private double median(Contender contender, Figure figure) {
        return sorted(contender, figure)[rounds / 2];
    }

    private double[] sorted(Contender contender, Figure figure) {
        return Objects.requireNonNull(results.get(contender)).stream()
                .mapToDouble(run -> Objects.requireNonNull(run.get(figure), contender.name() + " gave no " + figure))
                .sorted()
                .toArray();
    }

    @Override
    public void close() {
        pairs.forEach(JvmPair::close);
    }
}
