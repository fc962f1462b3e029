package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.ByteStream;
import io.farwire.Client;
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
import io.farwire.internal.connection.stream.BlockingStream;
import io.farwire.internal.handshake.RefusalLog;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.NodeSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.status.Inventory;
import io.farwire.internal.transport.NodeContext;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A node: it starts loops as they are needed, and frees what they share once the last has closed. */
public final class FarwireNode implements Node {
    /** When one thread closes several loops, it sleeps in each for this long. */
    private static final long SHARED_POLL_NANOS = 1_000_000;

    private static final int MAX_SUPPRESSED = 16;

    private final NodeContext context;
    private final Transports transports;
    private final History history = new History();
    private final NodeStats stats;
    private final Inventory inventory;

    private final NodeSettings settings;
    private final Duration closeTimeout;
    private final Platform platform;
    private final Regions regions;
    private final boolean ownsPool;
    private final List<NodeLoop> nodeLoops = new CopyOnWriteArrayList<>();

    /** Those of them that the application drives. */
    private final List<NodeLoop> drivenLoops = new CopyOnWriteArrayList<>();

    private final LoopGroup ownLoops;
    private final CompletableFuture<Void> freed = new CompletableFuture<>();
    private boolean closing;
    private boolean freeing;
    private volatile boolean inTime = true;

    public FarwireNode(Config config, Platform platform) {
        this(config, platform, new MemoryPool(config.node().poolIdle(), platform.workers()), true);
    }

    /** A node on a pool that outlives it, for buffers that may. */
    public FarwireNode(Config config, Platform platform, MemoryPool pool) {
        this(config, platform, pool, false);
    }

    private FarwireNode(Config config, Platform platform, MemoryPool pool, boolean ownsPool) {
        this.ownsPool = ownsPool;
        this.settings = config.node();
        this.closeTimeout = config.connection().closeTimeout();
        this.platform = platform;
        this.stats = new NodeStats(new RefusalLog(platform::nanoTime), history);
        settings.maxMemory().ifPresent(pool.budget()::limit);

        this.context = new NodeContext(config, pool, platform.workers(), platform.random());
        this.transports = new Transports(context, platform);
        this.ownLoops = new LoopGroup(
                settings.loopsOn(Runtime.getRuntime().availableProcessors()),
                config.threadFactory(),
                platform,
                this::openLoop,
                this::discard);
        this.regions = new Regions(
                pool,
                platform.workers(),
                platform.random(),
                config.connection().revokeTimeout(),
                () -> mayBlock()
                        && nodeLoops.stream()
                                .noneMatch(nodeLoop -> nodeLoop.eventLoop().inLoop()));
        this.inventory = new Inventory(
                this::stats,
                stats::numbered,
                () -> nodeLoops.stream().map(NodeLoop::eventLoop).toList(),
                history);
        platform.publish(inventory);
    }

    Inventory inventory() {
        return inventory;
    }

    public MemoryPool pool() {
        return context.pool();
    }

    public NodeContext context() {
        return context;
    }

    static FarwireException closedFailure() {
        return Failures.undelivered(FarwireException.Code.CLOSED, "The node or its loop is closed.");
    }

    @Override
    public Listener listen(String address, Acceptor acceptor) throws FarwireException {
        try {
            return listen(nextNodeLoop(), this::nextNodeLoop, address, acceptor);
        } catch (UncheckedIOException noLoop) {
            throw Failures.of(noLoop);
        }
    }

    @Override
    public CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting) {
        try {
            return connectAsync(nextNodeLoop(), address, handler, greeting);
        } catch (UncheckedIOException noLoop) {
            return CompletableFuture.failedFuture(Failures.endedBy(Failures.of(noLoop), true));
        }
    }

    @Override
    public Connection connect(String address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        checkMayBlock();
        return await(connectAsync(address, handler, greeting));
    }

    @Override
    public Client client(List<Address> addresses, Handler handler, byte[] greeting) {
        return new DrivenLoop(this, nextNodeLoop()).client(addresses, handler, greeting);
    }

    @Override
    public List<Connection> connections() {
        return stats.connections();
    }

    @Override
    public Settings settings() {
        return context.config();
    }

    Listener listen(NodeLoop nodeLoop, Supplier<NodeLoop> placement, String address, Acceptor acceptor)
            throws FarwireException {
        return BoundListener.bind(
                this, nodeLoop, placement, transports, context.config(), Address.parse(address), acceptor);
    }

    CompletableFuture<Connection> connectAsync(NodeLoop nodeLoop, String text, Handler handler, byte[] greeting) {
        Address address = Address.parse(text);
        Objects.requireNonNull(handler);
        EventLoop loop = nodeLoop.eventLoop();
        CompletableFuture<Connection> result = new LoopFuture<>(loop);
        Consumer<Connection> onOpen = connection -> {
            if (!result.complete(connection)) {
                connection.abort();
            }
        };
        Connector connector = new Connector(
                nodeLoop,
                transports.offer(address.scheme(), loop, greeting, null, address.host()),
                address.toString(),
                true,
                handler,
                onOpen,
                result::completeExceptionally);
        var _ = result.whenComplete((_, failure) -> {
            if (failure != null) {
                connector.cancel();
            }
        });
        // An IP address needs no name service, and so no thread.
        Executor resolving = Transports.isLiteral(address.host()) ? Runnable::run : context.workers();
        // Made here, since a failure to allocate it on the loop would reach nobody.
        Connector.Resolver resolver = () -> transports.targets(address);
        if (!loop.submit(() -> connector.start(resolver, resolving))) {
            connector.abandon();
            result.completeExceptionally(closedFailure());
        }
        return result;
    }

    /** Waits for a connect, and leaves no connection behind if interrupted. */
    static Connection await(CompletableFuture<Connection> connected) throws FarwireException, InterruptedException {
        try {
            // A loop's owner comes here unfinished only when interrupted, and the future would refuse it the wait.
            if (!connected.isDone() && Thread.interrupted()) {
                throw new InterruptedException();
            }
            return Failures.await(connected);
        } catch (InterruptedException interrupted) {
            if (!connected.cancel(false) && !connected.isCompletedExceptionally()) {
                connected.resultNow().abort();
            }
            throw interrupted;
        }
    }

    Transports transports() {
        return transports;
    }

    @Override
    public ByteStream connectStream(String address) throws FarwireException, InterruptedException {
        return BlockingStream.connect(this, pool(), this::mayBlock, address);
    }

    @Override
    public Listener listenForStreams(String address, ByteStream.Server server) throws FarwireException {
        return BlockingStream.listen(this, pool(), this::mayBlock, address, server);
    }

    @Override
    public Loop newLoop() {
        return new DrivenLoop(this, newNodeLoop());
    }

    private synchronized NodeLoop nextNodeLoop() {
        checkOpen();
        return ownLoops.next();
    }

    private void discard(NodeLoop unused) {
        nodeLoops.remove(unused);
        unused.eventLoop().close();
    }

    synchronized NodeLoop newNodeLoop() {
        NodeLoop nodeLoop = openLoop();
        drivenLoops.add(nodeLoop);
        return nodeLoop;
    }

    private synchronized NodeLoop openLoop() {
        checkOpen();

        EventLoop loop =
                new EventLoop(platform.newPoller(), platform::nanoTime, settings.waitPolicy(), settings.spinTime());
        try {
            platform.watch(loop, context.pool());
        } catch (OutOfMemoryError noThread) {
            loop.close();
            throw Threads.couldNotStart(noThread);
        }
        NodeLoop nodeLoop = new NodeLoop(
                this, loop, new ConnectionFactory(context, regions, history, this::mayBlock), transports, stats);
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
        if (LoopGroup.isLoopThread()) {
            return false;
        }
        for (NodeLoop nodeLoop : drivenLoops) {
            if (nodeLoop.eventLoop().inCallback()) {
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
        return ownLoops.contains(nodeLoop) || nodeLoop.eventLoop().isOwned();
    }

    @Override
    public Buffer buffer(long size) {
        return context.pool().buffer(size);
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
                .mapToLong(nodeLoop -> nodeLoop.eventLoop().lagNanos())
                .max()
                .orElse(0);
        Map<Metric, Long> ofNode = new HashMap<>(transports.lockLimit());
        ofNode.put(Metric.REGISTERED_BYTES, transports.registeredBytes());
        ofNode.put(Metric.ALLOCATED_BYTES, pool().allocatedBytes());
        ofNode.put(Metric.BUDGET_USED_BYTES, pool().budget().total());
        ofNode.put(Metric.BUDGET_LIMIT_BYTES, pool().budget().limit());
        ofNode.put(Metric.LOOP_LAG_NANOS, lag);
        return stats.snapshot(ofNode, transports.portCounters());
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
            ownLoops.join(closeTimeout);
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
        long timeout = 2 * Deadlines.nanos(closeTimeout);
        for (NodeLoop nodeLoop : closingNodeLoops) {
            try {
                if (!nodeLoop.closed().isDone()
                        && !Waits.awaitWhilePolled(nodeLoop.eventLoop(), timeout, nodeLoop.closed())) {
                    drive(List.of(nodeLoop));
                    losses.addAll(stats.unconfirmed(
                            nodeLoop.eventLoop(), FarwireException.Code.TIMED_OUT, "Nobody polls its loop."));
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                losses.addAll(stats.unconfirmed(
                        nodeLoop.eventLoop(),
                        FarwireException.Code.CANCELLED,
                        "The wait was interrupted, and the close goes on in the background."));
            }
            losses.addAll(nodeLoop.takeLosses());
        }
        return losses;
    }

    private void drive(List<NodeLoop> closingNodeLoops) {
        List<NodeLoop> ours = new ArrayList<>(closingNodeLoops);
        ours.removeIf(
                nodeLoop -> ownLoops.contains(nodeLoop) || !nodeLoop.eventLoop().adopt());
        boolean interrupted = false;
        while (!ours.isEmpty()) {
            interrupted |= Thread.interrupted();
            long timeout = ours.size() == 1 ? Deadlines.FOREVER_NANOS : SHARED_POLL_NANOS;
            ours.removeIf(NodeLoop::finishIfEmpty);
            ours.forEach(nodeLoop -> nodeLoop.eventLoop().poll(timeout));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void missedDeadline() {
        inTime = false;
    }

    void nodeLoopClosed(NodeLoop nodeLoop) {
        drivenLoops.remove(nodeLoop);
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
            transports.close();
            platform.close();
            if (ownsPool) {
                context.pool().close();
            }
        } finally {
            freed.complete(null);
        }
    }
}
