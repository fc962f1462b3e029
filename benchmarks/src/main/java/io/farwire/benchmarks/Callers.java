package io.farwire.benchmarks;

import io.farwire.cli.bench.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import org.HdrHistogram.Histogram;

/** Runs the job's {@code threads}, each of which makes one blocking call after another. With {@code virtual=true} they are virtual. */
public final class Callers {
    private Callers() {}

    /** One whole run, in which {@code trips} gives the call of the thread with each number. */
    public static Map<Figure, Double> measure(Job job, IntFunction<Work.RoundTrip<Exception>> trips) throws Exception {
        Thread.Builder builder = job.text("virtual", "").equals("true") ? Thread.ofVirtual() : Thread.ofPlatform();
        CompletableFuture<Long> start = new CompletableFuture<>();
        List<Future<Histogram>> callers = new ArrayList<>();
        try (ExecutorService threads = Executors.newThreadPerTaskExecutor(builder.factory())) {
            for (int number = 0; number < job.number("threads"); number++) {
                Work.RoundTrip<Exception> trip = trips.apply(number);
                callers.add(threads.submit(() -> call(trip, start.get(), job.nanos())));
            }
            start.complete(System.nanoTime() + job.nanos() / 2);
        }
        Histogram all = newHistogram();
        long fewest = Long.MAX_VALUE;
        for (Future<Histogram> caller : callers) {
            all.add(caller.get());
            fewest = Math.min(fewest, caller.get().getTotalCount());
        }
        double calls = (double) all.getTotalCount();
        return Map.of(
                Figure.MESSAGES_PER_SECOND, calls * 1e9 / (double) job.nanos(),
                Figure.P99_NANOS, (double) all.getValueAtPercentile(99),
                Figure.LEAST_SHARE, (double) fewest * callers.size() / calls);
    }

    /** The calls that end before {@code from} are the warm-up. */
    private static Histogram call(Work.RoundTrip<Exception> trip, long from, long nanos) throws Exception {
        Histogram times = newHistogram();
        for (long before = System.nanoTime(); before - from < nanos; ) {
            trip.run();
            long after = System.nanoTime();
            if (after - from >= 0 && after - from < nanos) {
                times.recordValue(after - before);
            }
            before = after;
        }
        return times;
    }

    private static Histogram newHistogram() {
        return new Histogram(Duration.ofMinutes(1).toNanos(), 2);
    }
}
