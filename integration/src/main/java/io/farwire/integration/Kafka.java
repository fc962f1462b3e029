package io.farwire.integration;

import static io.farwire.integration.Launcher.TIMEOUT;

import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A Kafka cluster of one node, which is both broker and controller, and the programs that use it. */
public final class Kafka implements AutoCloseable {
    /** The size of each value that the clients send. */
    public static final int RECORD_BYTES = 200;

    static final Application APPLICATION = new Application("kafka", (launcher, scratch) -> {
        try (var kafka = new Kafka(launcher, scratch)) {
            Launcher.finish(kafka.client(launcher, "produce,consume", "rehearsal", 100));
        }
    });

    private final Launcher launcher;
    private final Path config;
    private final String address;
    private Child broker;

    /** Returns once the broker is serving. The settings are further lines for its properties. */
    public static Kafka start(Launcher launcher, Path scratch, String... settings) throws IOException {
        APPLICATION.prepare();
        return new Kafka(launcher, scratch, settings);
    }

    private Kafka(Launcher launcher, Path scratch, String... settings) throws IOException {
        this.launcher = launcher;
        String controller;
        InetAddress host = InetAddress.ofLiteral(launcher.host());
        try (var first = new ServerSocket(0, 1, host);
                var second = new ServerSocket(0, 1, host)) {
            this.address = launcher.host() + ":" + first.getLocalPort();
            controller = launcher.host() + ":" + second.getLocalPort();
        }
        this.config = Files.writeString(
                scratch.resolve("server.properties"),
                config(address, controller, scratch) + String.join("\n", settings));
        Launcher.finish(java(
                Launcher.plain().quick(),
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "ZmFyd2lyZS1rYWZrYS0wMQ",
                "-c",
                config));
        this.broker = startBroker();
    }

    /** Left to itself, Kafka listens on every interface. JMX is off, since only its scripts turn that on. */
    private static String config(String address, String controller, Path scratch) {
        String always = """
                node.id=1
                process.roles=broker,controller
                listeners=PLAINTEXT://%s,CONTROLLER://%s
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@%s
                log.dirs=%s
                num.partitions=4
                offsets.topic.num.partitions=1
                offsets.topic.replication.factor=1
                group.initial.rebalance.delay.ms=0
                log.cleaner.dedupe.buffer.size=2097152
                """.formatted(address, controller, controller, scratch.resolve("logs"));
        String emulated = """
                broker.session.timeout.ms=600000
                broker.heartbeat.interval.ms=20000
                initial.broker.registration.timeout.ms=900000
                controller.quorum.request.timeout.ms=300000
                request.timeout.ms=300000
                socket.connection.setup.timeout.ms=300000
                socket.connection.setup.timeout.max.ms=300000
                offsets.commit.timeout.ms=300000
                """;
        return Lab.inGuest() ? always + emulated : always;
    }

    public Child broker() {
        return broker;
    }

    /** Starts {@code Records}, which says what the roles and options are. */
    public Child client(Launcher how, String roles, String topic, int records) {
        return java(how, "Records", address, roles, topic, records, RECORD_BYTES);
    }

    /** Starts Kafka's own producer benchmark, unthrottled. It reports its progress every 50 ms. */
    public Child producerBenchmark(int records, int size) {
        String options =
                "--bootstrap-server %s --topic benchmark --throughput -1 --reporting-interval 50 --num-records %d --record-size %d"
                        .formatted(address, records, size);
        return java(launcher, "org.apache.kafka.tools.ProducerPerformance", (Object[]) options.split(" ", -1));
    }

    /** Returns once the broker has ended, with what its connections did. */
    public Traffic stop(Child.Signal signal) {
        broker.signal(signal);
        broker.awaitExit(TIMEOUT);
        broker.close();
        return new Traffic(broker.stderr());
    }

    /** After {@link #stop}: starts the broker again, on the same ports and files. */
    public void restart() {
        broker = startBroker();
    }

    private Child startBroker() {
        Child started = java(launcher, "kafka.Kafka", config);
        try {
            started.awaitLine("Kafka Server started", TIMEOUT);
            return started;
        } catch (AssertionError failed) {
            started.close();
            throw failed;
        }
    }

    private static Child java(Launcher how, String main, Object... arguments) {
        List<String> flags = List.of(
                "-Xmx1g",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
                "-cp",
                APPLICATION.classPath());
        return APPLICATION.archived(how).java(flags, main, arguments);
    }

    @Override
    public void close() {
        broker.close();
    }
}
