package io.farwire.internal.node;

import io.farwire.internal.card.verbs.VerbsFabric;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Rdma;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.os.Pollers;
import io.farwire.internal.rdma.RdmaTransport;
import io.farwire.internal.shm.ShmUpgrade;
import io.farwire.internal.tcp.TcpMeeting;
import java.security.SecureRandom;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;

/** This machine. */
public final class RealPlatform implements Platform {
    /** A worker can be stuck for minutes in one call, such as a connect on Soft-iWARP, so there are plenty. */
    private static final int MAX_WORKERS = 64;

    private static final long WORKER_IDLE_SECONDS = 2;

    private final boolean useNative;
    private final Watchdog watchdog = new Watchdog();
    private final SecureRandom random = new SecureRandom();
    private final ThreadPoolExecutor workers = new ThreadPoolExecutor(
            MAX_WORKERS,
            MAX_WORKERS,
            WORKER_IDLE_SECONDS,
            TimeUnit.SECONDS,
            // Each job stands for something that has a bound of its own: a connect, a registration, a queued send.
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("farwire-worker-", 0).daemon().factory(),
            (job, _) -> job.run());

    public RealPlatform(Config config) {
        Log.prepare();
        useNative = config.get(Keys.NATIVE) && Pollers.isNativeAvailable();
        workers.allowCoreThreadTimeOut(true);
    }

    @Override
    public Poller newPoller() {
        return Pollers.open(useNative);
    }

    @Override
    public void watch(EventLoop loop, Pool pool) {
        watchdog.watch(loop, pool);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public Executor workers() {
        return workers;
    }

    @Override
    public Meeting tcp(NodeContext node) {
        return new TcpMeeting(node);
    }

    @Override
    public Optional<Upgrade> shm(NodeContext node) {
        return useNative ? Optional.of(new ShmUpgrade(node)) : Optional.empty();
    }

    @Override
    public Optional<Rdma> rdma(NodeContext node) {
        return useNative ? Optional.of(new RdmaTransport(node, new VerbsFabric())) : Optional.empty();
    }

    @Override
    public void close() {
        watchdog.close();
        workers.shutdown();
        try {
            workers.awaitTermination(WORKER_IDLE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
