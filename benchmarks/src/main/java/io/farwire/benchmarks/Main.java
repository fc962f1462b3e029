package io.farwire.benchmarks;

import io.farwire.benchmarks.netty.NettySuite;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** What {@code ./bench} runs: {@code ROUNDS MILLISECONDS SUITE...}, with an odd number of rounds. */
public final class Main {
    private static final Map<String, Function<Bench, List<Row>>> SUITES = Map.of(
            "shm", HostSuites::sharedMemory,
            "tcp", HostSuites::tcp,
            "cost", HostSuites::cost,
            "netty", NettySuite::rows,
            "rdma", RdmaSuites::againstPerftest,
            "paths", RdmaSuites::paths);

    private Main() {}

    public static void main(String[] arguments) {
        for (String name : List.of(arguments).subList(2, arguments.length)) {
            try (Bench bench = new Bench(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]))) {
                List<Row> rows = Objects.requireNonNull(SUITES.get(name), "No suite is named " + name)
                        .apply(bench);
                IO.println("\n### " + name + "\n");
                bench.run(rows);
            }
        }
    }
}
