package io.farwire.cli.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;
import org.HdrHistogram.Histogram;

/**
 * Warms a benchmark up, then measures it.
 *
 * @param warmUp the least time to warm up for; up to three times as long if operations are slow
 * @param time how long to measure, unless there is a count
 */
record Benchmark(Plan plan, Duration warmUp, Duration time, OptionalLong count) {
    private static final Duration WARM_UP = Duration.ofSeconds(1);

    /** On two cores, which both ends keep busy, the compilers need this long for a stream of small messages. */
    private static final Duration RATE_WARM_UP = Duration.ofSeconds(4);

    /** Past the calls after which HotSpot compiles a method with full optimisation. */
    private static final long WARM_OPERATIONS = 20_000;
    /** Short runs, so that the code that starts and ends one is warmed too. */
    private static final long WARM_UP_RUN_NANOS = 20_000_000;

    private static final long UNLIMITED = Long.MAX_VALUE;

    Benchmark(Plan plan, Duration time, OptionalLong count) {
        this(plan, plan.kind() == Kind.RATE ? RATE_WARM_UP : WARM_UP, time, count);
    }

    Result run(Client client) throws IOException {
        long token = client.agree(plan);
        var times = new Histogram(Duration.ofDays(1).toNanos(), 3);
        return switch (plan.kind()) {
            case LATENCY -> measure(timed(new PingPong(client, plan)::roundTrip, times), times);
            case RATE, BANDWIDTH -> measure(new Throughput(client, plan), times);
            case READ, WRITE -> measure(client, new Transfers(client, client.region(token), plan), times);
            case ATOMIC -> measure(client, new AtomicWork(client, client.region(token)), times);
        };
    }

    private static Work timed(Work.RoundTrip<IOException> trip, Histogram times) {
        return (count, nanos) -> Work.timeEach(trip, times, count, nanos);
    }

    private Result measure(Client client, RegionWork.Operations operations, Histogram times) throws IOException {
        var work = new RegionWork(client, operations, plan.depth());
        Result result = measure(work::pipelined, times);
        Work single = timed(work::roundTrip, times);
        warm(single, warmUp.dividedBy(4));
        times.reset();
        single.run(count.orElse(UNLIMITED), time.dividedBy(2).toNanos());
        operations.verify();
        return result;
    }

    private Result measure(Work work, Histogram times) throws IOException {
        warm(work, warmUp);
        times.reset();
        long start = System.nanoTime();
        long done = work.run(count.orElse(UNLIMITED), count.isPresent() ? UNLIMITED : time.toNanos());
        return new Result(plan, done, System.nanoTime() - start, times);
    }

    private static void warm(Work work, Duration least) throws IOException {
        long start = System.nanoTime();
        long done = 0;
        while (System.nanoTime() - start < least.toNanos() * (done < WARM_OPERATIONS ? 3 : 1)) {
            done += work.run(WARM_OPERATIONS, WARM_UP_RUN_NANOS);
        }
    }
}
