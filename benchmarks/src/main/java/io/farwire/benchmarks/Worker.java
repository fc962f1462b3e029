package io.farwire.benchmarks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;

/** A JVM that runs one end of a {@link Program} for each line of its input, and so stays warm between runs. */
public final class Worker {
    private static final Duration LOOK = Duration.ofMillis(200);
    private static final int MAX_LOOKS = 300;

    private Worker() {}

    /** A line is: a label for the answers, the program's class, {@code serve} or an address, and the job. */
    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            List<String> words = List.of(line.split(" ", -1));
            String label = words.get(0);
            Program program = Class.forName(words.get(1))
                    .asSubclass(Program.class)
                    .getConstructor()
                    .newInstance();
            Job job = Job.parse(words.subList(3, words.size()));
            StringBuilder answer = new StringBuilder(label + " done");
            if (words.get(2).equals("serve")) {
                program.serve(job, address -> IO.println(label + " listening " + address));
            } else {
                program.measure(job, words.get(2))
                        .forEach((figure, value) -> answer.append(" " + figure + "=" + value));
            }
            awaitQuiet();
            IO.println(answer);
        }
    }

    /** The compiler may still be busy, and must not take a core from the next contender. */
    private static void awaitQuiet() throws InterruptedException {
        for (int look = 0; look < MAX_LOOKS; look++) {
            long before = Usage.cpuNanos();
            Thread.sleep(LOOK);
            if (Usage.cpuNanos() - before <= LOOK.toNanos() / 10) {
                return;
            }
        }
    }
}
