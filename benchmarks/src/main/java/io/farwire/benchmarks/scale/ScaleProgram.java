package io.farwire.benchmarks.scale;

import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Meter;
import io.farwire.benchmarks.Program;
import io.farwire.benchmarks.Usage;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Many idle connections, or one busy connection while others come and go. The subclass says whose they are. */
abstract class ScaleProgram implements Program {

    /** A connection makes so many round trips before it lies idle. */
    private static final int USE_TRIPS = 8;

    /** Enough to start every loop. The NIO provider has two for each core, and at least four. */
    private static final int FIRST_CONNECTIONS = 2 * Runtime.getRuntime().availableProcessors() + 2;

    /** Among so many, the classes that idling loads add under a kibibyte each, and are not worth waiting for. */
    private static final int LARGE_CROWD = 1000;

    private static final Duration CHURN_PAUSE = Duration.ofMillis(2);

    /** One connection, as a thread that blocks sees it. */
    interface Peer {
        void roundTrip(int bytes) throws Exception;

        void close() throws Exception;
    }

    private final AtomicInteger open = new AtomicInteger();
    private final CountDownLatch allGone = new CountDownLatch(1);

    abstract void start(Job job);

    /** Returns the address of a server that echoes, and tells {@link #onOpen} and {@link #onClosed}. */
    abstract String listen(Job job) throws Exception;

    abstract Peer connect(String address) throws Exception;

    abstract void stop() throws Exception;

    /** The memory that this end has locked for a card. A software card does not pin its queues. */
    long lockedBytes() throws IOException {
        return statusBytes("VmPin:");
    }

    final void onOpen() {
        open.incrementAndGet();
    }

    final void onClosed() {
        if (open.decrementAndGet() == 0) {
            allGone.countDown();
        }
    }

    @Override
    public final void serve(Job job, Consumer<String> onListening) throws Exception {
        start(job);
        try {
            onListening.accept(ProcessHandle.current().pid() + "@" + listen(job));
            allGone.await();
        } finally {
            stop();
        }
    }

    @Override
    public final Map<Figure, Double> measure(Job job, String server) throws Exception {
        String[] pidAndAddress = server.split("@", 2);
        start(job);
        try {
            Peer first = connect(pidAndAddress[1]);
            first.roundTrip(job.size());
            return job.text("work").equals("idle")
                    ? idle(job, Long.parseLong(pidAndAddress[0]), pidAndAddress[1])
                    : churn(job, first, pidAndAddress[1]);
        } finally {
            stop();
        }
    }

    private Map<Figure, Double> idle(Job job, long server, String address) throws Exception {
        int count = job.number("count");
        Duration settle = Duration.ofSeconds(job.number("settle"));
        // What a process needs only once, such as its loops and its classes, is not a connection's cost.
        connectAndUse(job, address, FIRST_CONNECTIONS);
        Thread.sleep(count < LARGE_CROWD ? settle : Duration.ZERO);
        double descriptors = descriptors();
        double shared = sharedBytes();
        double regions = memoryRegions();
        // Last, and after a first use of every gauge, since their classes take heap too.
        var _ = Usage.cpuNanos() + Usage.cpuNanos(server);
        double heap = liveHeap();
        long connecting = connectAndUse(job, address, count);
        Duration span = Duration.ofSeconds(job.number("seconds"));
        Thread.sleep(settle);
        long ownBefore = Usage.cpuNanos();
        long serverBefore = Usage.cpuNanos(server);
        Thread.sleep(span);
        long busier = Math.max(Usage.cpuNanos() - ownBefore, Usage.cpuNanos(server) - serverBefore);
        return Map.of(
                Figure.PERCENT_OF_A_CORE,
                100.0 * (double) busier / (double) span.toNanos(),
                Figure.MESSAGES_PER_SECOND,
                1e9 * count / (double) connecting,
                Figure.DESCRIPTORS,
                (descriptors() - descriptors) / count,
                Figure.LOCKED_BYTES,
                // With the first connections, which may still have been busy when the other baselines were taken.
                (double) lockedBytes() / (1 + FIRST_CONNECTIONS + count),
                Figure.MEMORY_REGIONS,
                (memoryRegions() - regions) / 2 / count,
                Figure.SHARED_BYTES,
                (sharedBytes() - shared) / count,
                Figure.LIVE_HEAP_BYTES,
                (liveHeap() - heap) / count);
    }

    /** Returns the time that the connects took. */
    private long connectAndUse(Job job, String address, int count) throws Exception {
        long connecting = 0;
        for (int made = 0; made < count; made++) {
            long start = System.nanoTime();
            Peer peer = connect(address);
            connecting += System.nanoTime() - start;
            for (int trip = 0; trip < USE_TRIPS; trip++) {
                peer.roundTrip(job.size());
            }
        }
        return connecting;
    }

    private Map<Figure, Double> churn(Job job, Peer busy, String address) throws Exception {
        AtomicBoolean over = new AtomicBoolean();
        FutureTask<Void> churning = new FutureTask<>(() -> {
            while (!over.get()) {
                connect(address).close();
                Thread.sleep(CHURN_PAUSE);
            }
            return null;
        });
        Thread.ofPlatform().start(churning);
        try {
            return Meter.latency(job, () -> busy.roundTrip(job.size()));
        } finally {
            over.set(true);
            churning.get();
        }
    }

    private static double liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return (double) ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** Those of both ends, which share the machine. */
    private double memoryRegions() throws IOException {
        return lockedBytes() == 0 ? 0 : (double) Lab.resources().getOrDefault("mr", 0L);
    }

    private static double descriptors() throws IOException {
        try (Stream<Path> all = Files.list(Path.of("/proc/self/fd"))) {
            return (double) all.count();
        }
    }

    /** Each end maps both rings, so this is all of a connection's. */
    private static double sharedBytes() throws IOException {
        return (double) statusBytes("RssShmem:");
    }

    private static long statusBytes(String field) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith(field))
                .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
