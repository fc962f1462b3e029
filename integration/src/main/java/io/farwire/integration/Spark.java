package io.farwire.integration;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A cluster that runs the job {@code Shuffle}. The driver's JVM also holds a master and two workers, which start the two
 * executor processes as they would in a standalone cluster.
 */
public final class Spark implements AutoCloseable {
    /** One run of the job. */
    public record Round(Stage sort, Stage join) {}

    /**
     * What the job says of one shuffle.
     *
     * @param fetched the part of the bytes written that one executor read from the other
     */
    public record Stage(long digest, long written, long fetched, long nanos, long cpuNanos) {
        private static Stage parse(Child driver, String name) {
            long[] values = Stream.of(driver.awaitLine(name + ": digest=", Launcher.TIMEOUT)
                            .split(" ", -1))
                    .filter(word -> word.contains("="))
                    .mapToLong(word -> Long.parseLong(word.substring(word.indexOf('=') + 1)))
                    .toArray();
            return new Stage(values[0], values[1], values[2], values[3], values[4]);
        }
    }

    static final Application APPLICATION = new Application("spark", (launcher, scratch) -> {
        try (var spark = new Spark(launcher, scratch, 1 << 22)) {
            var _ = spark.shuffle();
            spark.stop();
        }
    });

    private static final int EXECUTOR_MIB = 2048;

    private static final String SETTINGS = """
            spark.io.mode.default=NIO
            spark.ui.enabled=false
            spark.master.rest.enabled=false
            # Executors on one host would otherwise read each other's files.
            spark.shuffle.readHostLocalDisk=false
            # Both executors take part from the first task on.
            spark.cores.max=2
            spark.scheduler.minRegisteredResourcesRatio=1
            spark.scheduler.maxRegisteredResourcesWaitingTime=20m
            # No retry may hide a fault.
            spark.task.maxFailures=1
            spark.stage.maxConsecutiveAttempts=1
            spark.shuffle.io.maxRetries=0
            spark.network.timeout=20m
            spark.worker.timeout=1200
            spark.executor.heartbeatInterval=2m
            # Some of what spark-submit gives to a driver.
            io.netty.tryReflectionSetAccessible=true
            io.netty.allocator.type=pooled
            """;

    private static final List<String> OPENED = List.of(
            "java.lang", "java.lang.invoke", "java.io", "java.nio", "java.util", "jdk.internal.ref", "sun.nio.ch");

    private final Path home;
    private final Child driver;
    private int rounds;

    /** Starts a cluster whose every round sorts so many bytes, and joins as many. */
    public static Spark start(Launcher launcher, Path scratch, long bytes) throws IOException {
        APPLICATION.prepare();
        return new Spark(launcher, scratch, bytes);
    }

    private Spark(Launcher launcher, Path scratch, long bytes) throws IOException {
        home = createHome(scratch);
        // Without these two, the master's and the workers' web pages listen on every interface.
        Launcher confined = APPLICATION
                .archived(launcher)
                .with(Map.of("SPARK_LOCAL_IP", launcher.host(), "SPARK_LOCAL_HOSTNAME", launcher.host()))
                .with(Map.of("SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13"));
        int partitions = Math.clamp(bytes >> 26, 4, 64);
        driver = confined.java(flags(home, bytes), "Shuffle", bytes, partitions);
    }

    public Round shuffle() throws IOException {
        String label = "#" + ++rounds;
        driver.stdin().write((label + "\n").getBytes(StandardCharsets.UTF_8));
        driver.stdin().flush();
        return new Round(Stage.parse(driver, label + " sort"), Stage.parse(driver, label + " join"));
    }

    /** Ends the cluster in good order, which adds each connection's counters to its {@link Traffic}. */
    public void stop() throws IOException {
        driver.stdin().close();
        Launcher.finish(driver);
    }

    public Traffic driver() {
        return new Traffic(driver.stderr());
    }

    public List<Traffic> executors() throws IOException {
        var executors = new ArrayList<Traffic>();
        for (Path log : Application.files(home.resolve("work"), "executor.log")) {
            executors.add(new Traffic(Files.readString(log)));
        }
        return executors;
    }

    @Override
    public void close() {
        driver.close();
    }

    /** A worker stops copying an executor's output before it stops the executor, so each gets a file of its own. */
    private static Path createHome(Path scratch) throws IOException {
        Path home = Files.createTempDirectory(scratch, "spark");
        Files.createDirectories(home.resolve("assembly/target/scala-2.13/jars"));
        Path java = Files.createDirectory(home.resolve("bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\nexec '" + Launcher.JAVA + "' \"$@\" 2>executor.log\n");
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
        Files.writeString(Files.createDirectory(home.resolve("conf")).resolve("log4j2.properties"), """
                appender.stderr.type=Console
                appender.stderr.name=stderr
                appender.stderr.target=SYSTEM_ERR
                rootLogger=warn, stderr
                """);
        return home;
    }

    private static List<String> flags(Path home, long bytes) {
        var flags = new ArrayList<>(
                List.of("-Xmx1g", "--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED"));
        OPENED.forEach(name -> flags.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
        SETTINGS.lines().filter(line -> !line.startsWith("#")).forEach(line -> flags.add("-D" + line));
        // G1 may otherwise shrink an executor's heap until it never stops marking, which outweighs the network.
        flags.add("-Dspark.executor.extraJavaOptions=-Xms" + Math.clamp(4 * (bytes >> 20), 64, EXECUTOR_MIB) + "m");
        flags.addAll(List.of(
                "-Dspark.master=local-cluster[2,1," + EXECUTOR_MIB + "]",
                "-Dspark.executor.memory=" + EXECUTOR_MIB + "m",
                "-Dspark.local.dir=" + home,
                "-Dspark.executorEnv.JAVA_HOME=" + home,
                "-Dspark.executor.extraClassPath=" + APPLICATION.classPath(),
                "-cp",
                APPLICATION.classPath() + ":" + home.resolve("conf")));
        return flags;
    }
}
