package io.farwire.benchmarks.netty;

import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Usage;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;

/** Times a client that an event loop drives: a warm-up, then the measurement, with the CPU of both processes. */
final class Run {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final CompletableFuture<Map<Figure, Double>> figures = new CompletableFuture<>();
    final InetSocketAddress server;

    private final Job job;
    private final long nanos;
    private final long serverPid;
    private final Histogram steps = new Histogram(Duration.ofMinutes(1).toNanos(), 3);
    private boolean begun;
    private boolean measuring;
    private long phaseBegan;
    private long stepBegan;
    private long cpuBefore;

    Run(Job job, String announcement) {
        String[] words = announcement.split("/", -1);
        this.job = job;
        this.nanos = job.nanos();
        this.server = new InetSocketAddress(ANY_PORT.getAddress(), Integer.parseInt(words[0]));
        this.serverPid = Long.parseLong(words[1]);
    }

    /** What the server tells the client. */
    static String announce(SocketAddress bound) {
        return ((InetSocketAddress) bound).getPort() + "/"
                + ProcessHandle.current().pid();
    }

    /** Ends one step, such as a round trip, and returns whether to take another. */
    boolean next() {
        long now = System.nanoTime();
        if (!begun) {
            begun = true;
            phaseBegan = now;
        } else if (measuring) {
            steps.recordValue(now - stepBegan);
            if (now - phaseBegan >= nanos) {
                finish(now - phaseBegan);
            }
        } else if (now - phaseBegan >= nanos / 2) {
            measuring = true;
            cpuBefore = cpuNanos();
            now = System.nanoTime();
            phaseBegan = now;
        }
        stepBegan = now;
        return !figures.isDone();
    }

    private void finish(long elapsed) {
        double count = (double) steps.getTotalCount();
        figures.complete(Map.of(
                Figure.MEDIAN_NANOS,
                (double) steps.getValueAtPercentile(50),
                Figure.P99_NANOS,
                (double) steps.getValueAtPercentile(99),
                Figure.BYTES_PER_SECOND,
                count * job.size() * 1e9 / (double) elapsed,
                Figure.CPU_NANOS_PER_MESSAGE,
                (double) (cpuNanos() - cpuBefore) / count));
    }

    private long cpuNanos() {
        return Usage.cpuNanos() + Usage.cpuNanos(serverPid);
    }
}
