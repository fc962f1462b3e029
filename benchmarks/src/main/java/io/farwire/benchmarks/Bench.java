package io.farwire.benchmarks;

import io.farwire.testkit.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Runs a suite's contenders in turn, several times round, and prints its rows of the table. */
public final class Bench implements AutoCloseable {
    private final int rounds;
    private final int millis;
    private final List<Runnable> cleanUps = new ArrayList<>();
    private final List<Plot> plots = new ArrayList<>();
    private final Results results = new Results();

    Bench(int rounds, int millis) {
        this.rounds = rounds;
        this.millis = millis;
    }

    /** How long each run measures. */
    public int millis() {
        return millis;
    }

    public JvmPair jvms(String... flags) {
        return jvms(millis, flags);
    }

    JvmPair jvms(int runMillis, String... flags) {
        List<String> all = new ArrayList<>(List.of("--enable-native-access=ALL-UNNAMED", "-Xmx2g"));
        if (Lab.inGuest()) {
            // Emulation slows the calls that trigger the compiler a hundredfold. And with both cores spinning, a
            // compiler in the background would displace one end.
            all.addAll(List.of("-Xbatch", "-Dfarwire.idle-timeout=0", "-Dfarwire.connect-timeout=2m"));
            all.addAll(List.of("-XX:+UseSerialGC", "-XX:-UsePerfData", "-XX:CompileThresholdScaling=0.2"));
        }
        all.addAll(List.of(flags));
        JvmPair pair = new JvmPair(all, runMillis);
        atEnd(pair::close);
        return pair;
    }

    /** Runs when the suite has ended, however it did. */
    public void atEnd(Runnable cleanUp) {
        cleanUps.add(cleanUp);
    }

    /** Runs once, ahead of the rows, for its effect on the compiler. */
    void warmUpWith(Contender contender) {
        results.enter(contender.once());
    }

    /** Its contenders run with the suite's, and its data goes to the current folder. */
    void plot(Plot plot) {
        plots.add(plot);
    }

    void run(String title, List<Row> rows) throws IOException {
        for (Row row : rows) {
            results.enter(row.ours());
            row.peers().forEach(results::enter);
        }
        plots.forEach(plot -> plot.contenders().forEach(results::enter));
        for (int round = 1; round <= rounds; round++) {
            results.runRound();
        }
        IO.println("| **" + title + "** | | | | |");
        rows.forEach(this::print);
        for (Plot plot : plots) {
            plot.rows(results).forEach(this::print);
            Files.write(Path.of(plot.file()), plot.lines(results));
        }
    }

    private void print(Row row) {
        Figure figure = row.figure();
        Optional<Contender> best = row.peers().stream()
                .min(Comparator.comparingDouble(peer -> (figure.isBetterHigh() ? -1 : 1)
                        * results.of(peer, figure).median()));
        IO.println("| %s | %s | %s | %s | %s |"
                .formatted(
                        row.work(),
                        describe(row.ours(), figure),
                        best.map(peer -> peer.name() + ": " + describe(peer, figure))
                                .orElse(""),
                        best.filter(peer -> results.of(peer, figure).median() != 0)
                                .map(peer ->
                                        results.ratio(row.ours(), peer, figure).describe(Figure::digits))
                                .orElse(""),
                        row.target()));
    }

    private String describe(Contender contender, Figure figure) {
        return results.of(contender, figure).describe(figure::format);
    }

    @Override
    public void close() {
        cleanUps.forEach(Runnable::run);
    }
}
