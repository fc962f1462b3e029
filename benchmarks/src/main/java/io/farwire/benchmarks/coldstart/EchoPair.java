package io.farwire.benchmarks.coldstart;

import static io.farwire.benchmarks.coldstart.ColdStartSuite.millis;

import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A {@link FreshProgram}'s server and then its client, each in a JVM with default flags and only the jars that it needs. */
final class EchoPair {
    private final Path folder;
    private final Class<?> program;
    private final String classPath;
    private final List<String> serverFlags;
    private final List<String> clientFlags;

    private EchoPair(
            Path folder, Class<?> program, String classPath, List<String> serverFlags, List<String> clientFlags) {
        this.folder = folder;
        this.program = program;
        this.classPath = classPath;
        this.serverFlags = serverFlags;
        this.clientFlags = clientFlags;
    }

    /** @param jars matches the names of those that it needs, among this JVM's */
    static EchoPair of(Path folder, Class<?> program, String jars) {
        String own = folder.resolve(program.getSimpleName() + ".jar").toString();
        String classes = Project.root().resolve("benchmarks/target/classes").toString();
        Child.run(
                tool("jar"), "-cf", own, "-C", classes, program.getPackageName().replace('.', '/'));
        Stream<String> needed = Stream.of(System.getProperty("java.class.path").split(":", -1))
                .filter(jar -> jar.substring(jar.lastIndexOf('/') + 1).matches(jars));
        String classPath = Stream.concat(Stream.of(own), needed).collect(Collectors.joining(":"));
        return new EchoPair(folder, program, classPath, List.of(), List.of());
    }

    /** The same with the JDK's ahead-of-time cache at each end, from one training run. */
    EchoPair withCache(String... arguments) {
        Path server = folder.resolve(program.getSimpleName() + "-server.aot");
        Path client = folder.resolve(program.getSimpleName() + "-client.aot");
        with(List.of("-XX:AOTCacheOutput=" + server), List.of("-XX:AOTCacheOutput=" + client))
                .run(arguments);
        // In this mode a JVM fails rather than go without.
        return with(
                List.of("-XX:AOTMode=on", "-XX:AOTCache=" + server),
                List.of("-XX:AOTMode=on", "-XX:AOTCache=" + client));
    }

    private EchoPair with(List<String> forServer, List<String> forClient) {
        return new EchoPair(folder, program, classPath, forServer, forClient);
    }

    /** @param arguments the client's, after the address */
    Contender contender(String name, String... arguments) {
        return new Contender(name, () -> run(arguments));
    }

    private Map<Figure, Double> run(String... arguments) {
        long serverLaunched = System.nanoTime();
        try (Child server = Child.start(command(serverFlags, "serve"))) {
            String[] listening = server.awaitLine(FreshProgram.LISTENING).split(" ", -1);
            List<String> ask = command(clientFlags, "ask", listening[2]);
            ask.addAll(List.of(arguments));
            long launched = System.nanoTime();
            try (Child client = Child.start(ask)) {
                String[] times =
                        client.awaitSuccess().awaitLine(FreshProgram.REPLIED).split(" ", -1);
                stop(server);
                return Map.of(
                        Figure.LISTENING_MILLIS, millis(serverLaunched, Long.parseLong(listening[1])),
                        Figure.FIRST_REPLY_MILLIS, millis(launched, Long.parseLong(times[1])),
                        Figure.MANY_REPLIES_MILLIS, millis(launched, Long.parseLong(times[2])),
                        Figure.FULL_SPEED_MILLIS, millis(launched, Long.parseLong(times[3])));
            }
        }
    }

    private static void stop(Child server) {
        try {
            server.stdin().close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        server.awaitSuccess();
    }

    private List<String> command(List<String> flags, String... arguments) {
        List<String> command = new ArrayList<>(List.of(tool("java"), "--enable-native-access=ALL-UNNAMED"));
        command.addAll(flags);
        command.addAll(List.of("-cp", classPath, program.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    private static String tool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }
}
