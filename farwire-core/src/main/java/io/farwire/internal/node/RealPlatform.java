package io.farwire.internal.node;

import io.farwire.Transport;
import io.farwire.internal.card.verbs.VerbsFabric;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Rdma;
import io.farwire.internal.link.Upgrade;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.os.Descriptors;
import io.farwire.internal.os.Pollers;
import io.farwire.internal.rdma.RdmaTransport;
import io.farwire.internal.shm.ShmUpgrade;
import io.farwire.internal.tcp.TcpMeeting;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;

/** This machine. */
public final class RealPlatform implements Platform {
    private static final Duration WORKER_IDLE = Duration.ofSeconds(2);

    /** More than loading ever has open at once. */
    private static final int DESCRIPTORS_TO_LOAD = 8;

    private final boolean useNative;
    private final Watchdog watchdog = new Watchdog();
    private final AtomicInteger workersStarted = new AtomicInteger();
    private final Workers workers = new Workers(
            work -> Threads.daemon("farwire-worker-" + workersStarted.getAndIncrement(), work), WORKER_IDLE);
    private final SecureRandom random;

    /**
     * Loads now whatever the JDK and the C libraries read from disk on first use. They do not try twice, so a first use
     * while descriptors had run out would break them for the life of the process.
     *
     * @throws UncheckedIOException around a {@code LOCAL_ERROR}, if descriptors have run out already
     */
    public RealPlatform(Config config) {
        Descriptors.requireSpare(DESCRIPTORS_TO_LOAD);
        Log.prepare();
        random = new SecureRandom();
        useNative = config.get(Keys.NATIVE) && Pollers.isNativeAvailable();
        TcpMeeting.prepare(useNative);
        if (useNative && config.get(Keys.TRANSPORTS).contains(Transport.RDMA)) {
            VerbsFabric.prepare();
        }
        if (!config.secrets().isEmpty()) {
            Handshake.prepareKeys();
        }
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
        workers.close();
    }
}
