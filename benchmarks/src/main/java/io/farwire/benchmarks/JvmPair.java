package io.farwire.benchmarks;

import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A server's JVM and a client's, which start on first use. Work that shares a pair shares its compiled code. */
public final class JvmPair implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final int EMULATED_WARM_UP_MILLIS = 8000;

    private final List<String> flags;
    private final int millis;
    private final List<Child> workers = new ArrayList<>();
    private int runs;

    JvmPair(List<String> flags, int millis) {
        this.flags = flags;
        this.millis = millis;
    }

    /** The job is {@code name=value} words, separated by spaces. */
    public Contender contender(String name, Class<? extends Program> program, String job) {
        Set<String> warmed = new HashSet<>();
        return new Contender(name, () -> {
            // The first run is for the compiler.
            if (warmed.add(job)) {
                run(program, job, Lab.inGuest() ? EMULATED_WARM_UP_MILLIS : millis);
            }
            return run(program, job, millis);
        });
    }

    private Map<Figure, Double> run(Class<? extends Program> program, String job, int runMillis) {
        while (workers.size() < 2) {
            List<String> command = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString()));
            command.addAll(flags);
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), Worker.class.getName()));
            workers.add(Child.start(command));
        }
        String label = "#" + ++runs;
        String tail = "millis=" + runMillis + " " + job;
        tell(workers.getFirst(), label, program.getName(), "serve", tail);
        String address = hear(workers.getFirst(), label + " listening").getFirst();
        tell(workers.getLast(), label, program.getName(), address, tail);
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        Job.parse(hear(workers.getLast(), label + " done"))
                .words()
                .forEach((name, value) -> figures.put(Figure.valueOf(name), Double.valueOf(value)));
        hear(workers.getFirst(), label + " done");
        return figures;
    }

    private static void tell(Child worker, String... words) {
        try {
            worker.stdin().write((String.join(" ", words) + "\n").getBytes(StandardCharsets.UTF_8));
            worker.stdin().flush();
        } catch (IOException failure) {
            throw new UncheckedIOException(worker.output(), failure);
        }
    }

    private static List<String> hear(Child worker, String start) {
        return Stream.of(worker.awaitLine(start, PATIENCE).split(" ", -1))
                .skip(2)
                .toList();
    }

    @Override
    public void close() {
        workers.forEach(Child::close);
    }
}
