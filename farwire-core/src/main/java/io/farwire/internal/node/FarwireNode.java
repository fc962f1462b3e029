package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.Settings;
import io.farwire.Stats;
import io.farwire.internal.connection.ConnectionFactory;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A node: it starts loops as they are needed, and frees what they share once the last has closed. */
public final class FarwireNode implements Node {
    /** When one thread closes several loops, it sleeps in each for this long. */
    private static final long SHARED_POLL_NANOS = 1_000_000;

    private static final int MAX_SUPPRESSED = 16;

    final NodeContext context;
    final Transports transports;
    final NodeStats stats = new NodeStats();

    private final Platform platform;
    private final Regions regions;
    private final boolean ownsPool;
    private final List<NodeLoop> nodeLoops = new CopyOnWriteArrayList<>();
    private final List<NodeLoop> threaded = new CopyOnWriteArrayList<>();
    private final List<Thread> loopThreads = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> freed = new CompletableFuture<>();
    private int nextThreaded;
    private boolean closing;
    private boolean freeing;
    private volatile boolean inTime = true;

    public FarwireNode(Config config, Platform platform) {
        this(config, platform, new MemoryPool(config.get(AllSettings.POOL_IDLE), platform.workers()), true);
    }

    /** A node on a pool that outlives it, for buffers that may. */
    public FarwireNode(Config config, Platform platform, MemoryPool pool) {
        this(config, platform, pool, false);
    }

    private FarwireNode(Config config, Platform platform, MemoryPool pool, boolean ownsPool) {
        this.ownsPool = ownsPool;
        this.platform = platform;
        config.get(AllSettings.MAX_MEMORY).ifPresent(pool.budget()::limit);
        this.context = new NodeContext(config, pool, platform.workers(), platform.random());
        this.transports = new Transports(context, platform);
        this.regions = new Regions(
                context, () -> mayBlock() && nodeLoops.stream().noneMatch(nodeLoop -> nodeLoop.loop.inLoop()));
    }

    public static Node open(Settings settings) {
        if (!(settings instanceof Config config)) {
            throw new IllegalArgumentException("Settings must come from Settings.builder().");
        }
        return new FarwireNode(config, new RealPlatform(config));
    }

    public MemoryPool pool() {
        return context.pool();
    }

    public NodeContext context() {
        return context;
    }

    /** The RDMA connection manager, as a way to meet. */
    public Bootstrap cardBootstrap() throws FarwireException {
        return transports.bootstrap(Address.Scheme.RDMACM);
    }

    static FarwireException closedFailure() {
        return Failures.undelivered(FarwireException.Code.CLOSED, "The node or its loop is closed.");
    }

    @Override
    public Listener listen(String address, Acceptor acceptor) throws FarwireException {
        try {
            return BoundListener.bind(nextNodeLoop(), this::nextNodeLoop, Address.parse(address), acceptor);
        } catch (UncheckedIOException noLoop) {
            throw Failures.of(noLoop);
        }
    }

    @Override
    public CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting) {
        try {
            return Connector.start(nextNodeLoop(), Address.parse(address), handler, greeting);
        } catch (UncheckedIOException noLoop) {
            return CompletableFuture.failedFuture(Failures.endedBy(Failures.of(noLoop), true));
        }
    }

    @Override
    public Connection connect(String address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        checkMayBlock();
        return Connector.await(connectAsync(address, handler, greeting));
    }

    @Override
    public Loop newLoop() {
        return new DrivenLoop(newNodeLoop());
    }

    private synchronized NodeLoop nextNodeLoop() {
        checkOpen();
        if (nextThreaded == threaded.size()) {
            try {
                startLoopThread();
            } catch (UncheckedIOException noLoop) {
                if (threaded.isEmpty()) {
                    throw noLoop;
                }
                // The loops that run share the work until another can be had.
                nextThreaded = 0;
            }
        }
        NodeLoop nodeLoop = threaded.get(nextThreaded);
        nextThreaded = (nextThreaded + 1) % context.config().get(AllSettings.LOOPS);
        return nodeLoop;
    }

    private void startLoopThread() {
        NodeLoop nodeLoop = newNodeLoop();
        try {
            LoopThread thread = new LoopThread(nodeLoop, threaded.size());
            nodeLoop.loop.giveOwnThread();
            threaded.add(nodeLoop);
            loopThreads.add(thread);
            thread.start();
        } catch (OutOfMemoryError noThread) {
            threaded.remove(nodeLoop);
            loopThreads.removeIf(thread -> !thread.isAlive());
            nodeLoops.remove(nodeLoop);
            nodeLoop.loop.close();
            throw Threads.couldNotStart(noThread);
        }
    }

    synchronized NodeLoop newNodeLoop() {
        checkOpen();
        Config config = context.config();
        EventLoop loop = new EventLoop(
                platform.newPoller(),
                platform::nanoTime,
                config.get(AllSettings.WAIT),
                config.get(AllSettings.SPIN_TIME));
        try {
            platform.watch(loop, context.pool());
        } catch (OutOfMemoryError noThread) {
            loop.close();
            throw Threads.couldNotStart(noThread);
        }
        NodeLoop nodeLoop = new NodeLoop(this, loop, new ConnectionFactory(context, regions, this::mayBlock));
        nodeLoops.add(nodeLoop);
        return nodeLoop;
    }

    private void checkOpen() {
        if (closing) {
            throw new IllegalStateException("The node is closed.");
        }
    }

    /** Whether the calling thread can wait without stopping a loop. */
    public boolean mayBlock() {
        if (Thread.currentThread() instanceof LoopThread) {
            return false;
        }
        for (NodeLoop nodeLoop : nodeLoops) {
            if (nodeLoop.loop.inCallback()) {
                return false;
            }
        }
        return true;
    }

    public void checkMayBlock() {
        if (!mayBlock()) {
            throw Failures.wouldStopLoop();
        }
    }

    /** Whether some thread can be expected to run the loop's tasks. */
    boolean isDriven(NodeLoop nodeLoop) {
        return threaded.contains(nodeLoop) || nodeLoop.loop.isOwned();
    }

    @Override
    public Buffer buffer(long size) {
        if (size < 0) {
            throw new IllegalArgumentException("A buffer cannot have " + size + " bytes.");
        }
        Memory block = context.pool().takeZeroed(size);
        return new BufferHandle(block, block.offset(), size, true);
    }

    @Override
    public Region allocateRegion(long size) {
        return regions.allocate(size);
    }

    @Override
    public Region borrowRegion(MemorySegment memory) {
        return regions.borrow(memory);
    }

    @Override
    public Stats stats() {
        long lag = nodeLoops.stream()
                .mapToLong(nodeLoop -> nodeLoop.loop.lagNanos())
                .max()
                .orElse(0);
        return stats.snapshot(
                Map.of(
                        Metric.REGISTERED_BYTES,
                                transports
                                        .rdma
                                        .map(RdmaProvider::registeredBytes)
                                        .orElse(0L),
                        Metric.ALLOCATED_BYTES, context.pool().allocatedBytes(),
                        Metric.LOOP_LAG_NANOS, lag),
                transports.rdma.map(RdmaProvider::portCounters).orElse(Map.of()));
    }

    @Override
    public boolean shutdown(Duration deadline) {
        checkMayBlock();
        return close(LoopResource::goAway, deadline).isEmpty() && inTime && freed.isDone();
    }

    @Override
    public void close() {
        throwIfAny(close(LoopResource::close, Deadlines.FOREVER));
    }

    static void throwIfAny(List<FarwireException> losses) {
        if (!losses.isEmpty()) {
            FarwireException first = losses.getFirst();
            UncheckedIOException thrown = new UncheckedIOException(
                    first.getMessage()
                            + (losses.size() == 1
                                    ? ""
                                    : " In all, " + losses.size() + " connections left something unconfirmed."),
                    first);
            losses.stream().skip(1).limit(MAX_SUPPRESSED).forEach(thrown::addSuppressed);
            throw thrown;
        }
    }

    /** As {@link #shutdown}, for a caller that drives the loops itself and so cannot wait. */
    public CompletableFuture<Boolean> startShutdown(Duration deadline) {
        startClosing(LoopResource::goAway, deadline);
        return freed.thenApply(_ -> inTime);
    }

    private List<NodeLoop> startClosing(Consumer<LoopResource> how, Duration timeout) {
        synchronized (this) {
            closing = true;
        }
        List<NodeLoop> open = List.copyOf(nodeLoops);
        open.forEach(nodeLoop -> nodeLoop.close(how, timeout));
        freeIfLast();
        return open;
    }

    private List<FarwireException> close(Consumer<LoopResource> how, Duration timeout) {
        List<FarwireException> losses = awaitClosed(startClosing(how, timeout));
        if (mayBlock() && nodeLoops.isEmpty()) {
            Failures.awaitQuietly(freed, Deadlines.FOREVER_NANOS);
            loopThreads.forEach(thread -> Threads.join(thread, context.config().get(AllSettings.CLOSE_TIMEOUT)));
        }
        return losses;
    }

    /** Drives the closing loops that have no other thread to do it, waits for the rest, and returns what was lost. */
    List<FarwireException> awaitClosed(List<NodeLoop> closingNodeLoops) {
        if (!mayBlock()) {
            return List.of();
        }
        drive(closingNodeLoops);
        List<FarwireException> losses = new ArrayList<>();
        // Another thread's loop closes as that thread polls, which it might never do.
        long timeout = 2 * Deadlines.nanos(context.config().get(AllSettings.CLOSE_TIMEOUT));
        for (NodeLoop nodeLoop : closingNodeLoops) {
            try {
                if (!nodeLoop.closed.isDone() && !Waits.awaitWhilePolled(nodeLoop.loop, timeout, nodeLoop.closed)) {
                    drive(List.of(nodeLoop));
                    losses.addAll(stats.unconfirmed(
                            nodeLoop.loop, FarwireException.Code.TIMED_OUT, "Nobody polls its loop."));
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                losses.addAll(stats.unconfirmed(
                        nodeLoop.loop,
                        FarwireException.Code.CANCELLED,
                        "The wait was interrupted, and the close goes on in the background."));
            }
            losses.addAll(nodeLoop.takeLosses());
        }
        return losses;
    }

    private void drive(List<NodeLoop> closingNodeLoops) {
        List<NodeLoop> ours = new ArrayList<>(closingNodeLoops);
        ours.removeIf(nodeLoop -> threaded.contains(nodeLoop) || !nodeLoop.loop.adopt());
        boolean interrupted = false;
        while (!ours.isEmpty()) {
            interrupted |= Thread.interrupted();
            long timeout = ours.size() == 1 ? Deadlines.FOREVER_NANOS : SHARED_POLL_NANOS;
            ours.removeIf(NodeLoop::finishIfEmpty);
            ours.forEach(nodeLoop -> nodeLoop.loop.poll(timeout));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void missedDeadline() {
        inTime = false;
    }

    void nodeLoopClosed(NodeLoop nodeLoop) {
        nodeLoops.remove(nodeLoop);
        freeIfLast();
    }

    private void freeIfLast() {
        synchronized (this) {
            if (!closing || !nodeLoops.isEmpty() || freeing) {
                return;
            }
            freeing = true;
        }
        try {
            transports.rdma.ifPresent(RdmaProvider::close);
            platform.close();
            if (ownsPool) {
                context.pool().close();
            }
        } finally {
            freed.complete(null);
        }
    }
}
