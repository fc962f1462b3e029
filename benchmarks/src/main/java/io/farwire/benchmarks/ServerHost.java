package io.farwire.benchmarks;

import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the servers run: on this host, or on the one that {@code ./bench --peer} names. */
public final class ServerHost {
    /** A command that runs its one further argument in a shell on the other host, as {@code ssh HOST} does. */
    private static final @Nullable String SHELL = System.getProperty("bench.far.shell");

    /** What the other host calls {@code ./bench}. */
    private static final String SCRIPT = System.getProperty("bench.far.script", "");

    private ServerHost() {}

    /** Prints this host's first RDMA device, and that device's address. */
    public static void main(String[] arguments) {
        IO.println(Lab.device().name() + " " + Lab.ipv4().getHostAddress());
    }

    static boolean isRemote() {
        return SHELL != null;
    }

    /** The name of the server's RDMA device. */
    static String device() {
        return SHELL == null ? Lab.device().name() : describe()[0];
    }

    /** The address of the server's RDMA device. */
    static String address() {
        return SHELL == null ? Lab.ipv4().getHostAddress() : describe()[1];
    }

    private static String[] describe() {
        return run(java(List.of(ServerHost.class.getName()))).strip().split(" ", -1);
    }

    /** The command that starts a JVM with the benchmarks' class path on this host. */
    static List<String> localJava(List<String> arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return concat(List.of(java, "-cp", System.getProperty("java.class.path")), arguments);
    }

    /** The same, to be passed to {@link #start}. */
    static List<String> java(List<String> arguments) {
        return SHELL == null ? localJava(arguments) : concat(List.of(SCRIPT, "--java"), arguments);
    }

    static Child start(List<String> command) {
        if (SHELL == null) {
            return Child.start(command);
        }
        String quoted = command.stream()
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
        return Child.start(concat(List.of(SHELL.split(" +", -1)), List.of(quoted)));
    }

    /** Returns the command's output. */
    static String run(List<String> command) {
        try (Child child = start(command)) {
            return child.awaitSuccess().stdout();
        }
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
