package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code farwire bench} and {@code farwire demo} print with no option, beside the same work in this harness. */
final class CommandSuite {
    private static final String LISTENING = "listening on ";

    private static final Map<String, Figure> FIELDS =
            Map.of("p50_ns", MEDIAN_NANOS, "messages_per_s", MESSAGES_PER_SECOND, "bytes_per_s", BYTES_PER_SECOND);

    private record Work(String title, String kind, int size, Figure figure) {}

    private CommandSuite() {}

    static List<Row> rows(Bench bench) {
        Contender demo = new Contender("demo", () -> figures(Child.run(farwire(), "demo", "--json")));
        return List.of(
                        new Work("64 B round trip", "latency", 64, MEDIAN_NANOS),
                        new Work("64 B messages", "rate", 64, MESSAGES_PER_SECOND),
                        new Work("1 MiB messages", "bandwidth", 1 << 20, BYTES_PER_SECOND))
                .stream()
                .flatMap(work -> rows(bench, work, demo).stream())
                .toList();
    }

    private static List<Row> rows(Bench bench, Work work, Contender demo) {
        String job = "listen=shm://%s:0 work=%s size=%d".formatted(HostSuites.LOOPBACK, work.kind, work.size);
        Contender harness = bench.jvms().contender("`./bench`", FarwireProgram.class, job);
        Contender command = new Contender("bench " + work.kind, () -> serveAndRun(work.kind));
        return List.of(
                new Row("`farwire bench`: " + work.title, work.figure, "", command, harness),
                new Row("`farwire demo`: " + work.title, work.figure, "", demo, harness));
    }

    private static Map<Figure, Double> serveAndRun(String kind) {
        try (Child server = Child.start(farwire(), "serve", HostSuites.LOOPBACK + ":0")) {
            String address = server.awaitLine(LISTENING).substring(LISTENING.length());
            return figures(Child.run(farwire(), "bench", kind, "--to", address, "--json"));
        }
    }

    private static String farwire() {
        return Project.root().resolve("farwire").toString();
    }

    private static Map<Figure, Double> figures(String json) {
        if (!json.contains("\"shm\"")) {
            throw new IllegalStateException("It did not run on shared memory: " + json);
        }
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        FIELDS.forEach((field, figure) -> {
            Matcher value = Pattern.compile('"' + field + "\": ?(\\d+)").matcher(json);
            if (value.find()) {
                figures.put(figure, Double.valueOf(value.group(1)));
            }
        });
        return figures;
    }
}
