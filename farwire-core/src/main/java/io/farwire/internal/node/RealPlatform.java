package io.farwire.internal.node;

import io.farwire.Transport;
import io.farwire.internal.handshake.auth.Authenticator;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.concurrent.Workers;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.Credentials;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.Descriptors;
import io.farwire.internal.runtime.os.LoopAffinity;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.runtime.os.ResidentPages;
import io.farwire.internal.runtime.stats.Recorder;
import io.farwire.internal.status.Inventory;
import io.farwire.internal.status.PeriodicEvents;
import io.farwire.internal.status.StatusFolder;
import io.farwire.internal.status.StatusServer;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.shm.ShmUpgrade;
import io.farwire.internal.transport.tcp.TcpBootstrap;
import io.farwire.internal.transport.tcp.UnixBootstrap;
import io.farwire.spi.SystemCalls;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** This machine. */
public final class RealPlatform implements Platform {
    private static final Duration WORKER_IDLE = Duration.ofSeconds(2);

    /** More than loading ever has open at once. */
    private static final int DESCRIPTORS_TO_LOAD = 8;

    private final boolean useNative;
    private final Watchdog watchdog = new Watchdog();
    private final AtomicInteger workersStarted = new AtomicInteger();
    private final Workers workers = new Workers(this::newWorker, WORKER_IDLE);
    private final LoopAffinity affinity;
    private final SecureRandom random;

    private volatile @Nullable StatusServer status;
    private volatile @Nullable PeriodicEvents events;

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
        useNative = config.node().nativeCalls() && Pollers.isNativeAvailable();
        TcpBootstrap.prepare(useNative);
        boolean usesCards = useNative && config.node().transports().contains(Transport.RDMA);
        if (usesCards) {
            VerbsFabric.prepare();
        }
        affinity =
                usesCards && config.node().bindLoops() && config.threadFactory().isEmpty()
                        ? LoopAffinity.ofMachine(config.route().device())
                        : LoopAffinity.NONE;
        // A record's equals generates code on its first call.
        if (!(config.credentials() instanceof Credentials.None)) {
            Authenticator.prepare();
        }
    }

    private Thread newWorker(Runnable work) {
        return Threads.daemon("farwire-worker-" + workersStarted.getAndIncrement(), () -> {
            affinity.unbind();
            work.run();
        });
    }

    @Override
    public void bindLoop(int number) {
        affinity.bind(number);
    }

    @Override
    public Poller newPoller() {
        return Pollers.open(useNative);
    }

    @Override
    public void watch(EventLoop loop, MemoryPool pool) {
        if (useNative) {
            pool.discardPagesWith(ResidentPages::discard);
        }
        watchdog.watch(loop, pool);
    }

    @Override
    public void publish(Inventory node) {
        status = StatusServer.tryStart(node, StatusFolder.TMP);
        events = Recorder.isAvailable() ? PeriodicEvents.start(node) : null;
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
    public Bootstrap tcp(NodeContext node) {
        return new TcpBootstrap(node);
    }

    @Override
    public Bootstrap unixSockets(NodeContext node, Consumer<SystemCalls.Credentials> onReached) {
        return new UnixBootstrap(node, onReached);
    }

    @Override
    public Optional<Upgrade> shm(NodeContext node) {
        return useNative ? Optional.of(new ShmUpgrade(node)) : Optional.empty();
    }

    @Override
    public Optional<RdmaProvider> rdma(NodeContext node) {
        return useNative ? Optional.of(new RdmaTransport(node, new VerbsFabric())) : Optional.empty();
    }

    @Override
    public void close() {
        StatusServer server = status;
        if (server != null) {
            server.close();
        }
        PeriodicEvents periodic = events;
        if (periodic != null) {
            periodic.close();
        }
        watchdog.close();
        workers.close();
    }
}
