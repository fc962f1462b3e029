package io.farwire.integration;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A finished run of the job {@code Shuffle}. The driver's JVM also holds a master and two workers, which start the two
 * executor processes as they would in a standalone cluster.
 */
public record Spark(Stage sort, Stage join, Traffic driver, List<Traffic> executors) {
    /**
     * What the job says of one shuffle.
     *
     * @param fetched the part of the bytes written that one executor read from the other
     */
    public record Stage(long digest, long written, long fetched, long nanos, long cpuNanos) {
        private static Stage parse(Child driver, String name) {
            long[] values = Stream.of(driver.awaitLine(name + ": digest=").split(" ", -1))
                    .skip(1)
                    .mapToLong(word -> Long.parseLong(word.substring(word.indexOf('=') + 1)))
                    .toArray();
            return new Stage(values[0], values[1], values[2], values[3], values[4]);
        }
    }

    static final Application APPLICATION =
            new Application("spark", (launcher, scratch) -> run(launcher, scratch, 1 << 22));

    private static final String SETTINGS = """
            spark.master=local-cluster[2,1,2048]
            spark.executor.memory=2g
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

    /** Sorts so many bytes, and joins as many. */
    public static Spark shuffle(Launcher launcher, Path scratch, long bytes) throws IOException {
        APPLICATION.prepare();
        return run(launcher, scratch, bytes);
    }

    private static Spark run(Launcher launcher, Path scratch, long bytes) throws IOException {
        Path home = createHome(scratch);
        // Without these two, the master's and the workers' web pages listen on every interface.
        Launcher confined = APPLICATION
                .archived(launcher)
                .with(Map.of("SPARK_LOCAL_IP", launcher.host(), "SPARK_LOCAL_HOSTNAME", launcher.host()))
                .with(Map.of("SPARK_HOME", home.toString(), "SPARK_SCALA_VERSION", "2.13"));
        int partitions = Math.clamp(bytes >> 26, 4, 64);
        Child driver = Launcher.finish(confined.java(flags(home), "Shuffle", bytes, partitions));
        var executors = new ArrayList<Traffic>();
        for (Path log : Application.files(home.resolve("work"), "executor.log")) {
            executors.add(new Traffic(Files.readString(log)));
        }
        return new Spark(
                Stage.parse(driver, "sort"), Stage.parse(driver, "join"), new Traffic(driver.stderr()), executors);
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

    private static List<String> flags(Path home) {
        var flags = new ArrayList<>(
                List.of("-Xmx1g", "--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED"));
        OPENED.forEach(name -> flags.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
        SETTINGS.lines().filter(line -> !line.startsWith("#")).forEach(line -> flags.add("-D" + line));
        flags.addAll(List.of(
                "-Dspark.local.dir=" + home,
                "-Dspark.executorEnv.JAVA_HOME=" + home,
                "-Dspark.executor.extraClassPath=" + APPLICATION.classPath(),
                "-cp",
                APPLICATION.classPath() + ":" + home.resolve("conf")));
        return flags;
    }
}
