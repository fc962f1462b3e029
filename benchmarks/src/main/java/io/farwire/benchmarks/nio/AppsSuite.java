package io.farwire.benchmarks.nio;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.CPU_NANOS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Row;
import io.farwire.benchmarks.nio.Deployment.Turn;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Kafka and Spark with and without {@code farwire run}: first while their JVMs are fresh, and then once warm. */
public final class AppsSuite {
    private static final int KAFKA_COLD_TURNS = 60;
    private static final int KAFKA_TURNS = 6;

    private AppsSuite() {}

    public static List<Row> kafka(Bench bench) {
        Comparison match = start(bench, KafkaDeployment::new);
        Function<Turn, Map<Figure, Double>> figures = turn -> figures(turn, MESSAGES_PER_SECOND, 1);
        List<Contender> cold = contenders(match, KAFKA_COLD_TURNS, figures);
        List<Contender> warm = contenders(match, KAFKA_TURNS, figures);
        String first = "Kafka's producer benchmark, 100 B records: the first %d s"
                .formatted(KafkaDeployment.TURN.multipliedBy(KAFKA_COLD_TURNS).toSeconds());
        return rows(first, MESSAGES_PER_SECOND, "record", cold, warm);
    }

    public static List<Row> spark(Bench bench) {
        Comparison match = start(bench, SparkDeployment::new);
        Function<Turn, Map<Figure, Double>> figures = turn -> figures(turn, BYTES_PER_SECOND, 1024);
        List<Contender> cold = contenders(match, 1, figures);
        List<Contender> warm = contenders(match, 1, figures);
        return rows("Spark's shuffle for a sort and a join, 1 GiB: the first job", BYTES_PER_SECOND, "KiB", cold, warm);
    }

    private static Comparison start(Bench bench, Comparison.Starter starter) {
        Comparison match = new Comparison(starter);
        bench.atEnd(match::close);
        return match;
    }

    private static List<Row> rows(String first, Figure rate, String unit, List<Contender> cold, List<Contender> warm) {
        Contender oursCold = cold.get(Comparison.OURS).once();
        Contender plainCold = cold.get(Comparison.PLAIN).once();
        return List.of(
                new Row(first, rate, "at least 1", oursCold, plainCold),
                NioSuite.cpu(unit, oursCold, plainCold),
                new Row(
                        "The same, from then on",
                        rate,
                        "at least 1",
                        warm.get(Comparison.OURS),
                        warm.get(Comparison.PLAIN)),
                NioSuite.cpu(unit, warm.get(Comparison.OURS), warm.get(Comparison.PLAIN)));
    }

    private static Map<Figure, Double> figures(Turn turn, Figure rate, int workPerUnit) {
        return Map.of(
                rate,
                turn.work() * 1e9 / (double) turn.nanos(),
                CPU_NANOS_PER_MESSAGE,
                (double) turn.cpuNanos() * workPerUnit / turn.work());
    }

    private static List<Contender> contenders(
            Comparison match, int turns, Function<Turn, Map<Figure, Double>> figures) {
        return Contender.together(List.of("farwire run", "plain TCP"), () -> {
            try {
                return match.play(turns).stream().map(figures).toList();
            } catch (IOException | InterruptedException failure) {
                throw new IllegalStateException(failure);
            }
        });
    }
}
