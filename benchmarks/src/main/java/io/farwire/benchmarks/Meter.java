package io.farwire.benchmarks;

import io.farwire.cli.bench.Work;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.HdrHistogram.Histogram;

/**
 * The timing loops, which every Java contender shares, so that all get the same warm-up and the same clock. An instance
 * adds up any number of spells.
 */
public final class Meter {

    /** Sends until the deadline, waits until the peer has taken it all, and returns the number of messages. */
    public interface Burst {
        long run(long deadline) throws Exception;
    }

    /** Messages that come back in their order. Neither method waits. */
    interface Echoes {
        /** Sends one, unless there is no space. */
        boolean offer() throws Exception;

        /** Returns how many more have come back. */
        long collect() throws Exception;
    }

    private final Job job;
    private final Histogram histogram = new Histogram(Duration.ofMinutes(1).toNanos(), 3);
    private long messages;
    private long burstNanos;

    Meter(Job job) {
        this.job = job;
    }

    /** One whole run of round trips. */
    public static Map<Figure, Double> latency(Job job, Work.RoundTrip<Exception> trip) throws Exception {
        new Meter(job).roundTrips(trip, job.nanos() / 2);
        Meter meter = new Meter(job);
        meter.roundTrips(trip, job.nanos());
        return meter.figures();
    }

    /** One whole run of streaming. */
    public static Map<Figure, Double> throughput(Job job, Burst burst) throws Exception {
        burst.run(System.nanoTime() + job.nanos() / 2);
        Meter meter = new Meter(job);
        meter.burst(burst, job.nanos());
        return meter.figures();
    }

    void roundTrips(Work.RoundTrip<Exception> trip, long nanos) throws Exception {
        Work.timeEach(trip, histogram, Long.MAX_VALUE, nanos);
    }

    /** Sends on a timetable. Each message is timed from when it was due, so a stall counts against all that it delays. */
    void paced(Echoes echoes, int perSecond, long nanos) throws Exception {
        long interval = Duration.ofSeconds(1).toNanos() / perSecond;
        long count = Math.ceilDiv(nanos, interval);
        long start = System.nanoTime();
        for (long sent = 0, back = 0; back < count; ) {
            if (sent < count && System.nanoTime() - start >= sent * interval && echoes.offer()) {
                sent++;
            }
            long arrived = echoes.collect();
            for (long elapsed = arrived > 0 ? System.nanoTime() - start : 0; arrived > 0; arrived--) {
                histogram.recordValue(elapsed - back++ * interval);
            }
        }
    }

    void burst(Burst burst, long nanos) throws Exception {
        long start = System.nanoTime();
        messages += burst.run(start + nanos);
        burstNanos += System.nanoTime() - start;
    }

    Map<Figure, Double> figures() {
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        if (burstNanos > 0) {
            double perSecond = messages * 1e9 / (double) burstNanos;
            figures.put(Figure.MESSAGES_PER_SECOND, perSecond);
            figures.put(Figure.BYTES_PER_SECOND, perSecond * job.size());
        } else {
            Figure.PERCENTILES.forEach(
                    (percent, figure) -> figures.put(figure, (double) histogram.getValueAtPercentile(percent)));
        }
        return figures;
    }
}
