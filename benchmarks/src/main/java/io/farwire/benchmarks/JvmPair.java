package io.farwire.benchmarks;

import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Collectors;

/** A server's JVM and a client's, which start on first use. Work that shares a pair shares its compiled code. */
public final class JvmPair implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(20);
    /**
     * A pair is warm once its compilers are busy for no more than one part in so many of a run. Where the connections last from run
     * to run, on the host, they must not run at all.
     */
    private static final int COMPILER_SHARE = 8;

    private static final int MAX_WARM_UP_RUNS = Lab.inGuest() ? 3 : 16;

    private static final int MAX_REPEATS = 8;

    /** The JVM counts its compilers' time in whole milliseconds. */
    private static final Duration COMPILER_CLOCK_STEP = Duration.ofMillis(1);

    private final List<String> arguments;
    private final int millis;
    private final List<Child> workers = new ArrayList<>();
    private int runs;

    JvmPair(List<String> flags, int millis) {
        this.arguments = new ArrayList<>(flags);
        this.millis = millis;
        arguments.add(Worker.class.getName());
    }

    /** The job is {@code name=value} words, separated by spaces. */
    public Contender contender(String name, Class<? extends Program> program, String job) {
        Heat heat = new Heat(program, List.of(job));
        return new Contender(name, () -> heat.runWarm().getFirst());
    }

    /** One run with no warm-up, for work that is not about speed. It serves for every round. */
    public Contender once(String name, Class<? extends Program> program, String job) {
        Heat heat = new Heat(program, List.of(job));
        return new Contender(name, () -> heat.run(millis).getFirst()).once();
    }

    /** Contenders that take turns within each run, from the job of each name. See {@link PairedRunner}. */
    List<Contender> relay(SequencedMap<String, String> jobs) {
        Heat heat = new Heat(PairedRunner.class, List.copyOf(jobs.values()));
        return Contender.together(List.copyOf(jobs.keySet()), heat::runWarm);
    }

    /** Jobs that run together. */
    private final class Heat {
        private final Class<?> program;
        private final List<String> jobs;
        private boolean warm;
        private boolean quiet;

        Heat(Class<?> program, List<String> jobs) {
            this.program = program;
            this.jobs = jobs;
        }

        /** A run in which the compilers were busy counts as more warm-up, whatever its figures. */
        List<Map<Figure, Double>> runWarm() {
            // Whole runs, since the end of a connection can undo what was compiled during it.
            for (int i = 0; !warm && i < MAX_WARM_UP_RUNS; i++) {
                run(Lab.inGuest() ? millis : millis / jobs.size());
                warm = quiet;
            }
            warm = true;
            List<Map<Figure, Double>> figures = run(millis);
            for (int repeats = 0; !quiet && repeats < (keepsConnections() ? MAX_REPEATS : 1); repeats++) {
                figures = run(millis);
            }
            if (!quiet) {
                System.err.println("The compilers were busy in the next run, and in its repeats: " + jobs.getFirst());
            }
            return figures;
        }

        /** Otherwise each run's new connection may give the compilers more to do, and repeating it gains little. */
        private boolean keepsConnections() {
            return program == PairedRunner.class;
        }

        private boolean isStrict() {
            return keepsConnections() && !Lab.inGuest();
        }

        List<Map<Figure, Double>> run(int runMillis) {
            if (workers.isEmpty()) {
                workers.add(ServerHost.start(ServerHost.java(arguments)));
                workers.add(Child.start(ServerHost.localJava(arguments)));
            }
            long start = System.nanoTime();
            String label = "#" + ++runs;
            String all =
                    jobs.stream().map(job -> "millis=" + runMillis + " " + job).collect(Collectors.joining(Worker.AND));
            tell(workers.getFirst(), label, program.getName(), "serve", all);
            String address = hear(workers.getFirst(), label + " listening ")[0];
            tell(workers.getLast(), label, program.getName(), address, all);
            String[] client = hear(workers.getLast(), label + " done ");
            String[] server = hear(workers.getFirst(), label + " done ");
            long compilerMillis = Math.max(Long.parseLong(client[0]), Long.parseLong(server[0]));
            long allowedNanos =
                    isStrict() ? COMPILER_CLOCK_STEP.toNanos() : (System.nanoTime() - start) / COMPILER_SHARE;
            quiet = Duration.ofMillis(compilerMillis).toNanos() <= allowedNanos;
            return Worker.decode(client[1]);
        }
    }

    private static void tell(Child worker, String... words) {
        try {
            worker.stdin().write((String.join(" ", words) + "\n").getBytes(StandardCharsets.UTF_8));
            worker.stdin().flush();
        } catch (IOException failure) {
            throw new UncheckedIOException(worker.output(), failure);
        }
    }

    /** Returns the word after {@code start}, and the rest of that line. */
    private static String[] hear(Child worker, String start) {
        return worker.awaitLine(start, TIMEOUT).substring(start.length()).split(" ", 2);
    }

    @Override
    public void close() {
        for (Child worker : workers) {
            try (worker) {
                worker.stdin().close();
                worker.awaitExit();
            } catch (IOException hasDied) {
                // The run that it died in has said so.
            }
        }
    }
}
