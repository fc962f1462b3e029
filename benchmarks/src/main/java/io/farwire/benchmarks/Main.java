package io.farwire.benchmarks;

import io.farwire.benchmarks.coldstart.ColdStartSuite;
import io.farwire.benchmarks.copy.CopySuite;
import io.farwire.benchmarks.netty.LanesSuite;
import io.farwire.benchmarks.netty.NettySuite;
import io.farwire.benchmarks.nio.AppsSuite;
import io.farwire.benchmarks.nio.NioSuite;
import io.farwire.benchmarks.scale.ScaleSuite;
import io.farwire.benchmarks.standin.StandInSuite;
import io.farwire.benchmarks.threads.ThreadsSuite;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** What {@code ./bench} runs: {@code ROUNDS MILLISECONDS SUITE...}, with an odd number of rounds. */
public final class Main {
    private record Suite(String title, Function<Bench, List<Row>> rows) {}

    private static final Map<String, Suite> SUITES = Map.ofEntries(
            Map.entry("card", new Suite("Stand-in card", StandInSuite::rows)),
            Map.entry("card-paths", new Suite("Paths over the stand-in card", StandInSuite::paths)),
            Map.entry("shm", new Suite("Shared memory", HostSuites::sharedMemory)),
            Map.entry("blocking", new Suite("Blocking calls and futures", HostSuites::blocking)),
            Map.entry("threads", new Suite("Blocking requests from many threads", ThreadsSuite::rows)),
            Map.entry("command", new Suite("The command's own figures", CommandSuite::rows)),
            Map.entry("tcp", new Suite("TCP", HostSuites::tcp)),
            Map.entry("sweep", new Suite("Size sweep", SweepSuite::onHost)),
            Map.entry("cost", new Suite("Heap and idle cost", HostSuites::cost)),
            Map.entry("cold-start", new Suite("Cold start", ColdStartSuite::rows)),
            Map.entry("scale", new Suite("Many connections", ScaleSuite::rows)),
            Map.entry("rdma-scale", new Suite("Many RDMA connections", ScaleSuite::onRdma)),
            Map.entry("netty", new Suite("Netty", NettySuite::rows)),
            Map.entry("lanes", new Suite("Lanes", LanesSuite::rows)),
            Map.entry("nio", new Suite("NIO provider", NioSuite::rows)),
            Map.entry("kafka", new Suite("Kafka", AppsSuite::kafka)),
            Map.entry("spark", new Suite("Spark", AppsSuite::spark)),
            Map.entry("copy-small", new Suite("Copying small files", CopySuite::smallFiles)),
            Map.entry("copy-large", new Suite("Copying a large file", CopySuite::largeFile)),
            Map.entry("rdma", new Suite("RDMA", RdmaSuites::againstPerftest)),
            Map.entry("rdma-sweep", new Suite("RDMA size sweep", SweepSuite::onRdma)),
            Map.entry("paths", new Suite("RDMA paths", RdmaSuites::paths)));

    private Main() {}

    /** A suite that fails says so in the table and in the exit status, and the others still run. */
    public static void main(String[] arguments) {
        int status = 0;
        for (String name : List.of(arguments).subList(2, arguments.length)) {
            Suite suite = Objects.requireNonNull(SUITES.get(name), "No suite is named " + name);
            long start = System.nanoTime();
            try (Bench bench = new Bench(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]))) {
                bench.run(suite.title(), suite.rows().apply(bench));
            } catch (IOException | RuntimeException | AssertionError failure) {
                IO.println("| **" + suite.title() + "** | failed | | | |");
                System.getLogger("bench").log(System.Logger.Level.ERROR, name + " failed", failure);
                status = 1;
            }
            System.err.println(name + " took "
                    + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
        }
        System.exit(status);
    }
}
