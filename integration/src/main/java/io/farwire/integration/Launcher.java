package io.farwire.integration;

import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One way to start a program's JVMs.
 *
 * @param host the only address that the program may bind or dial
 * @param wrapper the words before {@code java}
 */
public record Launcher(String host, List<String> wrapper, Map<String, String> environment) {
    static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    /** For any one step of a program. It only ends a hang. */
    static final Duration TIMEOUT = Duration.ofMinutes(Lab.inGuest() ? 25 : 5);

    private static final String LOOPBACK = "127.0.0.1";

    /** On loopback, with nothing of Farwire's. */
    public static Launcher plain() {
        return new Launcher(LOOPBACK, List.of(), Map.of());
    }

    /** On loopback, under {@code farwire run} with the default settings. */
    public static Launcher sharedMemory() {
        return farwireRun(LOOPBACK);
    }

    /** On a lab guest's device, where a JVM that is loading classes may stay silent for a minute. */
    public static Launcher rdma() {
        Lab.requireGuest();
        return farwireRun(Lab.ipv4().getHostAddress())
                .with(Map.of(
                        "FARWIRE_TRANSPORTS", "rdma,tcp",
                        "FARWIRE_WAIT", "sleep",
                        "FARWIRE_CONNECT_TIMEOUT", "5m",
                        "FARWIRE_UPGRADE_TIMEOUT", "2m"));
    }

    private static Launcher farwireRun(String host) {
        List<String> wrapper = List.of(Project.root().resolve("farwire").toString(), "run", "--peers", host, "--");
        return new Launcher(host, wrapper, Map.of("FARWIRE_LOG", "debug"));
    }

    /** For a test, where starting counts for more than running. */
    public Launcher quick() {
        return withJvmFlags("-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData");
    }

    /** The flags reach child JVMs too. */
    Launcher withJvmFlags(String flags) {
        return with(Map.of("JAVA_TOOL_OPTIONS", environment.getOrDefault("JAVA_TOOL_OPTIONS", "") + " " + flags));
    }

    Launcher with(Map<String, String> variables) {
        var merged = new HashMap<>(environment);
        merged.putAll(variables);
        return new Launcher(host, wrapper, merged);
    }

    Child java(List<String> flags, String main, Object... arguments) {
        var command = new ArrayList<>(wrapper);
        command.add(JAVA.toString());
        command.addAll(flags);
        command.add(main);
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        var builder = new ProcessBuilder(command);
        builder.environment().putAll(environment);
        return Child.start(builder);
    }

    /** Waits for the program to end, fails unless it ended well, and closes it. Its output stays readable. */
    static Child finish(Child program) {
        try (program) {
            program.awaitExit(TIMEOUT);
            return program.awaitSuccess();
        }
    }
}
