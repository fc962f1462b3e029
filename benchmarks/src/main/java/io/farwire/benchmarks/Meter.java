package io.farwire.benchmarks;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** The timing loops, which every Java contender shares, so that all get the same warm-up and the same clock. */
public final class Meter {
    /** Sends one message, and returns when its echo is back. */
    public interface RoundTrip {
        void run() throws Exception;
    }

    /** Sends until the deadline, waits until the peer has taken it all, and returns the number of messages. */
    public interface Burst {
        long run(long deadline) throws Exception;
    }

    private Meter() {}

    public static Map<Figure, Double> latency(Job job, RoundTrip trip) throws Exception {
        Histogram histogram = new Histogram(Duration.ofMinutes(1).toNanos(), 3);
        time(trip, job.nanos() / 2, histogram);
        histogram.reset();
        time(trip, job.nanos(), histogram);
        return new EnumMap<>(Map.of(
                Figure.MEDIAN_NANOS, (double) histogram.getValueAtPercentile(50),
                Figure.P99_NANOS, (double) histogram.getValueAtPercentile(99)));
    }

    private static void time(RoundTrip trip, long nanos, Histogram histogram) throws Exception {
        long deadline = System.nanoTime() + nanos;
        for (long now = 0; now == 0 || now - deadline < 0; ) {
            long start = System.nanoTime();
            trip.run();
            now = System.nanoTime();
            histogram.recordValue(now - start);
        }
    }

    public static Map<Figure, Double> throughput(Job job, Burst burst) throws Exception {
        burst.run(System.nanoTime() + job.nanos() / 2);
        long start = System.nanoTime();
        long messages = burst.run(start + job.nanos());
        double perSecond = messages * 1e9 / (double) (System.nanoTime() - start);
        return new EnumMap<>(
                Map.of(Figure.MESSAGES_PER_SECOND, perSecond, Figure.BYTES_PER_SECOND, perSecond * job.size()));
    }
}
