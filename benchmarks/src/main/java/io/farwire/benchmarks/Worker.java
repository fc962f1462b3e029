package io.farwire.benchmarks;

import io.farwire.testkit.Lab;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A JVM that runs one end of a benchmark for each line of its input, and so stays warm between runs. A line is: a label
 * for the answers, a {@link Program}'s class or {@link PairedRunner}, {@code serve} or an address, and the jobs. The last answer
 * is: the label, {@code done}, the milliseconds that the compiler took meanwhile, and the figures of each job.
 */
public final class Worker {
    /** Stands between jobs, and between their figures. */
    static final String AND = " + ";

    private static final Duration LOOK = Duration.ofMillis(Lab.inGuest() ? 200 : 15);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    /** By their jobs. */
    private final Map<String, PairedRunner> relays = new HashMap<>();

    private Worker() {}

    public static void main(String[] arguments) throws Exception {
        Worker worker = new Worker();
        try {
            worker.obey();
        } finally {
            for (PairedRunner relay : worker.relays.values()) {
                relay.deleteFiles();
            }
        }
        // The relays' nodes are still open.
        System.exit(0);
    }

    private void obey() throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", 4);
            String label = words[0];
            long compilerMillis = Usage.compilerMillis();
            List<Map<Figure, Double>> figures = run(
                    Class.forName(words[1]),
                    words[2],
                    words[3],
                    address -> IO.println(label + " listening " + address));
            awaitQuiet();
            IO.println(label + " done " + (Usage.compilerMillis() - compilerMillis) + " " + encode(figures));
        }
    }

    private List<Map<Figure, Double>> run(Class<?> type, String address, String text, Consumer<String> onListening)
            throws Exception {
        List<Job> jobs = Job.parseAll(text);
        boolean serves = address.equals("serve");
        if (type == PairedRunner.class) {
            PairedRunner relay = relays.computeIfAbsent(text.replaceAll("millis=\\d+", ""), _ -> new PairedRunner());
            if (!serves) {
                return relay.measure(jobs, address);
            }
            relay.serve(jobs, onListening);
        } else {
            Program program = type.asSubclass(Program.class).getConstructor().newInstance();
            if (!serves) {
                return List.of(program.measure(jobs.getFirst(), address));
            }
            program.serve(jobs.getFirst(), onListening);
        }
        return List.of();
    }

    private static String encode(List<Map<Figure, Double>> figures) {
        return figures.stream()
                .map(each -> each.entrySet().stream().map(Object::toString).collect(Collectors.joining(" ")))
                .collect(Collectors.joining(AND));
    }

    static List<Map<Figure, Double>> decode(String figures) {
        return Job.parseAll(figures).stream()
                .map(each -> each.words().entrySet().stream()
                        .collect(Collectors.toMap(
                                word -> Figure.valueOf(word.getKey()), word -> Double.valueOf(word.getValue()))))
                .toList();
    }

    /** The compiler may still be busy, and must not take a core from the next contender. */
    private static void awaitQuiet() throws InterruptedException {
        for (long look = 0; look < TIMEOUT.dividedBy(LOOK); look++) {
            long before = Usage.cpuNanos();
            Thread.sleep(LOOK);
            if (Usage.cpuNanos() - before <= LOOK.toNanos() / 10) {
                return;
            }
        }
    }
}
