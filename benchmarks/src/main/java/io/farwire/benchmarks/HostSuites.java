package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.HEAP_BYTES_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;
import static io.farwire.benchmarks.Figure.P99_NANOS;
import static io.farwire.benchmarks.Figure.PERCENT_OF_A_CORE;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The comparisons that need no card. */
final class HostSuites {
    private static final String SHM = "listen=shm://127.0.0.1:0 ";
    private static final String TCP = "listen=tcp://127.0.0.1:0 ";
    private static final String SPIN = " farwire.wait=spin";

    private HostSuites() {}

    static List<Row> sharedMemory(Bench bench) {
        Contender latency = ours(bench, SHM + "work=latency size=64" + SPIN);
        Contender rate = ours(bench, SHM + "work=rate size=64" + SPIN).named("our 64 B messages");
        Contender[] aeronLatency = aeron(bench, "work=latency size=64");
        return List.of(
                new Row("64 B round trip, median", MEDIAN_NANOS, "at most 1.2", latency, aeronLatency),
                new Row("64 B round trip, 99th percentile", P99_NANOS, "at most 1.2", latency, aeronLatency),
                new Row("64 B messages", MESSAGES_PER_SECOND, "at least 1", rate, aeron(bench, "work=rate size=64")),
                new Row(
                        "1 MiB messages",
                        BYTES_PER_SECOND,
                        "at least 1",
                        ours(bench, SHM + "work=bandwidth size=1048576" + SPIN),
                        Tools.ucxBandwidth(1 << 20, bench.millis())),
                new Row(
                        "32 B pipelined requests",
                        MESSAGES_PER_SECOND,
                        "at least 0.33",
                        ours(bench, SHM + "work=requests size=32" + SPIN),
                        rate));
    }

    static List<Row> tcp(Bench bench) {
        return List.of(
                new Row(
                        "64 B round trip, spinning",
                        MEDIAN_NANOS,
                        "at most 1.2",
                        ours(bench, TCP + "work=latency size=64" + SPIN),
                        Tools.sockperf(bench.millis())),
                new Row(
                        "64 B round trip, sleeping",
                        MEDIAN_NANOS,
                        "at most 1",
                        ours(bench, TCP + "work=latency size=64 farwire.wait=sleep"),
                        epoll(bench, "work=latency size=64")),
                new Row(
                        "64 B messages, sleeping",
                        MESSAGES_PER_SECOND,
                        "at least 1",
                        ours(bench, TCP + "work=rate size=64 farwire.wait=sleep"),
                        epoll(bench, "work=rate size=64")));
    }

    /** The client is caller-driven and the server uses callbacks, and the heap figure is the sum of the two. */
    static List<Row> cost(Bench bench) {
        List<Row> rows = new ArrayList<>();
        for (String transport : List.of("shm", "tcp")) {
            JvmPair jvms = bench.jvms();
            for (String work :
                    List.of("latency size=64", "rate size=64", "requests size=32", "bandwidth size=1048576")) {
                String job = "listen=" + transport + "://127.0.0.1:0 work=" + work;
                rows.add(new Row(
                        "Heap for each message: " + transport + ", " + work.replace(" size=", ", ") + " B",
                        HEAP_BYTES_PER_MESSAGE,
                        "0",
                        jvms.contender(job, FarwireProgram.class, job)));
            }
        }
        rows.add(besideIdleConnections(bench, "shm"));
        rows.add(besideIdleConnections(bench, "tcp"));
        rows.add(new Row(
                "An idle node with one connection",
                PERCENT_OF_A_CORE,
                "under 1%",
                ours(bench, SHM + "work=idle size=64")));
        return rows;
    }

    /** The idle connections share both loops with the busy one. */
    private static Row besideIdleConnections(Bench bench, String transport) {
        String job = "listen=" + transport + "://127.0.0.1:0 work=latency size=64";
        JvmPair jvms = bench.jvms();
        return new Row(
                "64 B round trip beside 1,000 idle connections: " + transport,
                MEDIAN_NANOS,
                "at most 1.1",
                jvms.contender(job + " idle=1000", FarwireProgram.class, job + " idle=1000"),
                jvms.contender("with none", FarwireProgram.class, job));
    }

    private static Contender ours(Bench bench, String job) {
        return bench.jvms().contender(job, FarwireProgram.class, job);
    }

    /** A small term stays in the cache, and a large one needs the driver less often. Either can win. */
    private static Contender[] aeron(Bench bench, String job) {
        JvmPair jvms = bench.jvms(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-Dagrona.disable.bounds.checks=true");
        return Stream.of("1m", "64m")
                .map(term -> jvms.contender("Aeron IPC, term " + term, AeronProgram.class, job + " term=" + term))
                .toArray(Contender[]::new);
    }

    private static Contender epoll(Bench bench, String job) {
        return bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow")
                .contender("Netty epoll", EpollProgram.class, job);
    }
}
