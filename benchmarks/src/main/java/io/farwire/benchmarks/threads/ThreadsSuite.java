package io.farwire.benchmarks.threads;

import static io.farwire.benchmarks.Figure.LEAST_SHARE;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;
import static io.farwire.benchmarks.Figure.P99_NANOS;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.BlockingProgram;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.Row;
import io.farwire.benchmarks.netty.GrpcProgram;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Farwire has its default settings, and its threads share one connection. */
public final class ThreadsSuite {
    private static final List<Map.Entry<String, String>> CROWDS = List.of(
            Map.entry("1 thread", "threads=1"),
            Map.entry("8 threads", "threads=8"),
            Map.entry("1,000 threads", "threads=1000"),
            Map.entry("1,000 virtual threads", "threads=1000 virtual=true"));

    private ThreadsSuite() {}

    public static List<Row> rows(Bench bench) {
        JvmPair ours = bench.jvms();
        JvmPair theirs = bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow");
        List<Row> rows = new ArrayList<>();
        for (Map.Entry<String, String> crowd : CROWDS) {
            String job = crowd.getValue() + " size=64 ";
            Contender shm = ours.contender("shm", BlockingProgram.class, job + "work=threads listen=shm://127.0.0.1:0");
            Contender tcp = ours.contender("tcp", BlockingProgram.class, job + "work=threads listen=tcp://127.0.0.1:0");
            Contender[] peers = {
                theirs.contender("a blocking socket each", SocketProgram.class, job + "work=latency"),
                theirs.contender("Netty epoll", SharedChannelProgram.class, job + "work=latency"),
                theirs.contender("gRPC on epoll", GrpcProgram.class, job + "work=latency stack=epoll")
            };
            String name = crowd.getKey();
            rows.add(new Row(name + ", shared memory", MESSAGES_PER_SECOND, "", shm, peers));
            rows.add(new Row(name + ", TCP", MESSAGES_PER_SECOND, "", tcp, peers));
            rows.add(new Row("- against gRPC", MESSAGES_PER_SECOND, "", tcp, peers[2]));
            rows.add(new Row("- 99th percentile", P99_NANOS, "", tcp, peers));
            if (!job.startsWith("threads=1 ")) {
                rows.add(new Row("- the slowest thread's share of the mean, shared memory", LEAST_SHARE, "", shm));
            }
        }
        return rows;
    }
}
