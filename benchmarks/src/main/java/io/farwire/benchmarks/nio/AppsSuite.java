package io.farwire.benchmarks.nio;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.CPU_NANOS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Row;
import io.farwire.benchmarks.Usage;
import io.farwire.integration.Kafka;
import io.farwire.integration.Launcher;
import io.farwire.integration.Spark;
import io.farwire.integration.Traffic;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Kafka and Spark with and without {@code farwire run}. Each run starts fresh JVMs. */
public final class AppsSuite {
    private static final int WARM_UP_RECORDS = 1_000_000;
    private static final int RECORDS = 2_000_000;
    private static final int RECORD_BYTES = 100;
    private static final Pattern STEADY_RATE = Pattern.compile("steady state records sent, ([0-9.]+) records/sec");

    private static final long SHUFFLE_BYTES = 1L << 29;
    private static final long NANOS_PER_TICK = 10_000_000;

    private interface Work {
        Map<Figure, Double> run(Launcher launcher, Path scratch) throws IOException;
    }

    private AppsSuite() {}

    public static List<Row> kafka() {
        Contender ours = contender("farwire run", Launcher.sharedMemory(), AppsSuite::produce);
        Contender plain = contender("plain TCP", Launcher.plain(), AppsSuite::produce);
        return List.of(
                new Row("Kafka's producer benchmark, 100 B records", MESSAGES_PER_SECOND, "at least 1", ours, plain),
                NioSuite.cpu("record", ours, plain));
    }

    public static List<Row> spark() {
        Contender ours = contender("farwire run", Launcher.sharedMemory(), AppsSuite::shuffle);
        Contender plain = contender("plain TCP", Launcher.plain(), AppsSuite::shuffle);
        return List.of(
                new Row("Spark's shuffle for a sort and a join, 1 GiB", BYTES_PER_SECOND, "at least 1", ours, plain),
                NioSuite.cpu("KiB", ours, plain));
    }

    /** The CPU time is the producer's from its start, and the broker's meanwhile. */
    private static Map<Figure, Double> produce(Launcher launcher, Path scratch) throws IOException {
        try (Kafka kafka = Kafka.start(launcher, scratch)) {
            long cpuBefore = Usage.cpuNanos(kafka.brokerPid()) + cpuNanosOfEndedChildren();
            Child producer = kafka.producerBenchmark(WARM_UP_RECORDS, RECORDS, RECORD_BYTES);
            double cpu = (double) (Usage.cpuNanos(kafka.brokerPid()) + cpuNanosOfEndedChildren() - cpuBefore);
            requireSharedMemory(launcher, List.of(new Traffic(producer.stderr())), (long) RECORDS * RECORD_BYTES);
            String rate = STEADY_RATE
                    .matcher(producer.stdout())
                    .results()
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException("No result from " + producer))
                    .group(1);
            return Map.of(
                    MESSAGES_PER_SECOND,
                    Double.valueOf(rate),
                    CPU_NANOS_PER_MESSAGE,
                    cpu / (WARM_UP_RECORDS + RECORDS));
        }
    }

    private static Map<Figure, Double> shuffle(Launcher launcher, Path scratch) throws IOException {
        Spark job = Spark.shuffle(launcher, scratch, SHUFFLE_BYTES);
        requireSharedMemory(
                launcher, job.executors(), job.sort().fetched() + job.join().fetched());
        double bytes = 2.0 * SHUFFLE_BYTES;
        return Map.of(
                BYTES_PER_SECOND,
                        bytes * 1e9 / (double) (job.sort().nanos() + job.join().nanos()),
                CPU_NANOS_PER_MESSAGE,
                        (double) (job.sort().cpuNanos() + job.join().cpuNanos()) / (bytes / 1024));
    }

    private static void requireSharedMemory(Launcher launcher, List<Traffic> senders, long bytes) {
        long sent = senders.stream().mapToLong(sender -> sender.sentOver("shm")).sum();
        if (!launcher.wrapper().isEmpty() && sent < bytes) {
            throw new IllegalStateException(
                    "Only " + sent + " of " + bytes + " bytes went through Farwire: " + senders);
        }
    }

    /** The fields cutime and cstime. */
    private static long cpuNanosOfEndedChildren() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[13]) + Long.parseLong(fields[14])) * NANOS_PER_TICK;
    }

    private static Contender contender(String name, Launcher launcher, Work work) {
        return new Contender(name, () -> {
            try {
                Path scratch = Files.createTempDirectory("farwire-bench");
                try {
                    return work.run(launcher, scratch);
                } finally {
                    Child.run("rm", "-rf", scratch.toString());
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
