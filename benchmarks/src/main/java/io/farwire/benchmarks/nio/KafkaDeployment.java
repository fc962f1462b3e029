package io.farwire.benchmarks.nio;

import io.farwire.benchmarks.Usage;
import io.farwire.integration.Kafka;
import io.farwire.integration.Launcher;
import io.farwire.integration.Traffic;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** A broker and Kafka's producer benchmark, which are stopped between their turns. The work is in records. */
final class KafkaDeployment implements Deployment {
    static final Duration TURN = Duration.ofMillis(500);

    private static final int RECORD_BYTES = 100;
    private static final Pattern PROGRESS = Pattern.compile("(?m)^(\\d+) records sent");
    /** Keeps the log to a few hundred megabytes. */
    private static final String RETENTION = """
            log.segment.bytes=33554432
            log.retention.bytes=33554432
            log.retention.check.interval.ms=500
            log.initial.task.delay.ms=0
            log.segment.delete.delay.ms=0
            """;
    /** The broker's own controller must not take a stop for a failure. */
    private static final String TIMEOUT = "broker.session.timeout.ms=600000";

    private final Kafka kafka;
    private final Child producer;

    KafkaDeployment(Launcher launcher, Path scratch) throws IOException {
        kafka = Kafka.start(launcher, scratch, RETENTION, TIMEOUT);
        producer = kafka.producerBenchmark(Integer.MAX_VALUE, RECORD_BYTES);
        try {
            producer.awaitLine("records sent");
            signal(Child.Signal.STOP);
        } catch (AssertionError failed) {
            close();
            throw failed;
        }
    }

    @Override
    public Turn takeTurn() throws InterruptedException {
        long recordsBefore = records();
        long cpuBefore = cpuNanos();
        signal(Child.Signal.CONT);
        long start = System.nanoTime();
        Thread.sleep(TURN);
        signal(Child.Signal.STOP);
        long nanos = System.nanoTime() - start;
        return new Turn((double) (records() - recordsBefore), nanos, cpuNanos() - cpuBefore);
    }

    private void signal(Child.Signal signal) {
        kafka.broker().signal(signal);
        producer.signal(signal);
    }

    /** Those that the broker has acknowledged. */
    private long records() {
        return PROGRESS.matcher(producer.stdout())
                .results()
                .mapToLong(line -> Long.parseLong(line.group(1)))
                .sum();
    }

    private long cpuNanos() {
        return Usage.cpuNanos(kafka.broker().pid()) + Usage.cpuNanos(producer.pid());
    }

    @Override
    public List<Traffic> senders() {
        return List.of(new Traffic(producer.stderr()));
    }

    @Override
    public void close() {
        producer.close();
        kafka.close();
    }
}
