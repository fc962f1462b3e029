package io.farwire.benchmarks.standin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.sun.management.ThreadMXBean;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Program;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One run over the stand-in, which must be this JVM's verbs library. The client's thread plays both ends. */
public final class StandInProgram implements Program {
    private static final ThreadMXBean THREAD = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int RUNS_PER_CLOCK = 32;

    public StandInProgram() {}

    /** One run of the job that the arguments give, for a profiler, or to show a JVM which classes are needed. */
    public static void main(String[] arguments) throws Exception {
        IO.println(new StandInProgram().measure(Job.parse(List.of(arguments)), ""));
    }

    @Override
    public void serve(Job job, Consumer<String> onListening) {
        onListening.accept("nowhere");
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        try (Workload workload = workload(job)) {
            run(workload, job.nanos());
            return measure(workload, job);
        }
    }

    private static Workload workload(Job job) throws Exception {
        return switch (job.text("work")) {
            case "verbs" -> new VerbsLoop(job.number("list"));
            case "read" -> new ReadLoop(job);
            default -> new MessengerLoop(job);
        };
    }

    private static Map<Figure, Double> measure(Workload workload, Job job) {
        MemorySegment counts = counts().fill((byte) 0);
        long copied = workload.copiedBytes();
        long heap = THREAD.getCurrentThreadAllocatedBytes();
        long start = THREAD.getCurrentThreadCpuTime();
        double messages = (double) run(workload, job.nanos());
        double nanos = (double) (THREAD.getCurrentThreadCpuTime() - start);
        double heapBytes = (double) (THREAD.getCurrentThreadAllocatedBytes() - heap);
        double polls = (double) counts.getAtIndex(JAVA_LONG, 0);
        double posts = (double) counts.getAtIndex(JAVA_LONG, 1);
        return Map.of(
                Figure.CPU_NANOS_PER_MESSAGE, nanos / messages,
                Figure.MESSAGES_PER_SECOND, messages / nanos * 1e9,
                Figure.BYTES_PER_SECOND, messages / nanos * 1e9 * job.size(),
                Figure.HEAP_BYTES_PER_MESSAGE, heapBytes / messages,
                Figure.CALLS_PER_MESSAGE, (polls + posts) / messages,
                Figure.POSTS_PER_MESSAGE, posts / messages,
                Figure.COMPLETIONS_PER_MESSAGE, (double) counts.getAtIndex(JAVA_LONG, 2) / messages,
                Figure.COPIES_PER_MESSAGE, (double) (workload.copiedBytes() - copied) / job.size() / messages);
    }

    private static long run(Workload workload, long nanos) {
        long messages = 0;
        for (long end = THREAD.getCurrentThreadCpuTime() + nanos; THREAD.getCurrentThreadCpuTime() < end; ) {
            for (int i = 0; i < RUNS_PER_CLOCK; i++) {
                messages += workload.run();
            }
        }
        return messages;
    }

    /** {@code struct stand_in_counts}. */
    @SuppressWarnings("restricted")
    private static MemorySegment counts() {
        return SymbolLookup.libraryLookup(System.getProperty("farwire.verbs.library"), Arena.global())
                .findOrThrow("stand_in_counts")
                .reinterpret(3 * Long.BYTES);
    }
}
