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
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Failures;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.link.Rdma;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Waits;
import io.farwire.internal.memory.BufferHandle;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.region.Regions;
import io.farwire.internal.session.Surroundings;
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
    private final List<Home> homes = new CopyOnWriteArrayList<>();
    private final List<Home> threaded = new CopyOnWriteArrayList<>();
    private final List<Thread> loopThreads = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> freed = new CompletableFuture<>();
    private int nextThreaded;
    private boolean closing;
    private boolean freeing;
    private volatile boolean inTime = true;

    public FarwireNode(Config config, Platform platform) {
        this(config, platform, new Pool(config.get(Keys.POOL_IDLE), platform.workers()), true);
    }

    /** A node on a pool that outlives it, for buffers that may. */
    public FarwireNode(Config config, Platform platform, Pool pool) {
        this(config, platform, pool, false);
    }

    private FarwireNode(Config config, Platform platform, Pool pool, boolean ownsPool) {
        this.ownsPool = ownsPool;
        this.platform = platform;
        config.get(Keys.MAX_MEMORY).ifPresent(pool.budget()::limit);
        this.context = new NodeContext(config, pool, platform.workers(), platform.random());
        this.transports = new Transports(context, platform);
        this.regions = new Regions(context, () -> mayBlock() && homes.stream().noneMatch(home -> home.loop.inLoop()));
    }

    public static Node open(Settings settings) {
        if (!(settings instanceof Config config)) {
            throw new IllegalArgumentException("Settings must come from Settings.builder().");
        }
        return new FarwireNode(config, new RealPlatform(config));
    }

    public Pool pool() {
        return context.pool();
    }

    public NodeContext context() {
        return context;
    }

    /** The RDMA connection manager, as a way to meet. */
    public Meeting cardMeeting() throws FarwireException {
        return transports.meeting(Address.Scheme.RDMACM);
    }

    static FarwireException closedFailure() {
        return Failures.undelivered(FarwireException.Code.CLOSED, "The node or its loop is closed.");
    }

    @Override
    public Listener listen(String address, Acceptor acceptor) throws FarwireException {
        try {
            return BoundListener.bind(nextHome(), this::nextHome, Address.parse(address), acceptor);
        } catch (UncheckedIOException noLoop) {
            throw Failures.of(noLoop);
        }
    }

    @Override
    public CompletableFuture<Connection> connectAsync(String address, Handler handler, byte[] greeting) {
        try {
            return Dial.start(nextHome(), Address.parse(address), handler, greeting);
        } catch (UncheckedIOException noLoop) {
            return CompletableFuture.failedFuture(Failures.endedBy(Failures.of(noLoop), true));
        }
    }

    @Override
    public Connection connect(String address, Handler handler, byte[] greeting)
            throws FarwireException, InterruptedException {
        checkMayBlock();
        return Dial.await(connectAsync(address, handler, greeting));
    }

    @Override
    public Loop newLoop() {
        return new DrivenLoop(newHome());
    }

    private synchronized Home nextHome() {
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
        Home home = threaded.get(nextThreaded);
        nextThreaded = (nextThreaded + 1) % context.config().get(Keys.LOOPS);
        return home;
    }

    private void startLoopThread() {
        Home home = newHome();
        try {
            LoopThread thread = new LoopThread(home, threaded.size());
            home.loop.giveOwnThread();
            threaded.add(home);
            loopThreads.add(thread);
            thread.start();
        } catch (OutOfMemoryError noThread) {
            threaded.remove(home);
            loopThreads.removeIf(thread -> !thread.isAlive());
            homes.remove(home);
            home.loop.close();
            throw Threads.couldNotStart(noThread);
        }
    }

    synchronized Home newHome() {
        checkOpen();
        Config config = context.config();
        EventLoop loop = new EventLoop(
                platform.newPoller(), platform::nanoTime, config.get(Keys.WAIT), config.get(Keys.SPIN_TIME));
        try {
            platform.watch(loop, context.pool());
        } catch (OutOfMemoryError noThread) {
            loop.close();
            throw Threads.couldNotStart(noThread);
        }
        Home home = new Home(this, loop, new Surroundings(context, regions, this::mayBlock));
        homes.add(home);
        return home;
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
        for (Home home : homes) {
            if (home.loop.inCallback()) {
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
    boolean isDriven(Home home) {
        return threaded.contains(home) || home.loop.isOwned();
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
        long lag = homes.stream().mapToLong(home -> home.loop.lagNanos()).max().orElse(0);
        return stats.snapshot(
                Map.of(
                        Metric.REGISTERED_BYTES,
                                transports.rdma.map(Rdma::registeredBytes).orElse(0L),
                        Metric.ALLOCATED_BYTES, context.pool().allocatedBytes(),
                        Metric.LOOP_LAG_NANOS, lag),
                transports.rdma.map(Rdma::portCounters).orElse(Map.of()));
    }

    @Override
    public boolean shutdown(Duration deadline) {
        checkMayBlock();
        return close(Resident::goAway, deadline).isEmpty() && inTime && freed.isDone();
    }

    @Override
    public void close() {
        throwIfAny(close(Resident::close, Deadlines.FOREVER));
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
        startClosing(Resident::goAway, deadline);
        return freed.thenApply(_ -> inTime);
    }

    private List<Home> startClosing(Consumer<Resident> how, Duration patience) {
        synchronized (this) {
            closing = true;
        }
        List<Home> open = List.copyOf(homes);
        open.forEach(home -> home.close(how, patience));
        freeIfLast();
        return open;
    }

    private List<FarwireException> close(Consumer<Resident> how, Duration patience) {
        List<FarwireException> losses = awaitClosed(startClosing(how, patience));
        if (mayBlock() && homes.isEmpty()) {
            Failures.awaitQuietly(freed, Deadlines.FOREVER_NANOS);
            loopThreads.forEach(thread -> Threads.join(thread, context.config().get(Keys.CLOSE_TIMEOUT)));
        }
        return losses;
    }

    /** Drives the closing loops that have no other thread to do it, waits for the rest, and returns what was lost. */
    List<FarwireException> awaitClosed(List<Home> closingHomes) {
        if (!mayBlock()) {
            return List.of();
        }
        drive(closingHomes);
        List<FarwireException> losses = new ArrayList<>();
        // Another thread's loop closes as that thread polls, which it might never do.
        long patience = 2 * Deadlines.nanos(context.config().get(Keys.CLOSE_TIMEOUT));
        for (Home home : closingHomes) {
            try {
                if (!home.gone.isDone() && !Waits.awaitWhilePolled(home.loop, patience, home.gone)) {
                    drive(List.of(home));
                    losses.addAll(
                            stats.unconfirmed(home.loop, FarwireException.Code.TIMED_OUT, "Nobody polls its loop."));
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                losses.addAll(stats.unconfirmed(
                        home.loop,
                        FarwireException.Code.CANCELLED,
                        "The wait was interrupted, and the close goes on in the background."));
            }
            losses.addAll(home.takeLosses());
        }
        return losses;
    }

    private void drive(List<Home> closingHomes) {
        List<Home> ours = new ArrayList<>(closingHomes);
        ours.removeIf(home -> threaded.contains(home) || !home.loop.adopt());
        boolean interrupted = false;
        while (!ours.isEmpty()) {
            interrupted |= Thread.interrupted();
            long timeout = ours.size() == 1 ? Deadlines.FOREVER_NANOS : SHARED_POLL_NANOS;
            ours.removeIf(Home::finishIfEmpty);
            ours.forEach(home -> home.loop.poll(timeout));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void missedDeadline() {
        inTime = false;
    }

    void homeClosed(Home home) {
        homes.remove(home);
        freeIfLast();
    }

    private void freeIfLast() {
        synchronized (this) {
            if (!closing || !homes.isEmpty() || freeing) {
                return;
            }
            freeing = true;
        }
        try {
            transports.rdma.ifPresent(Rdma::close);
            platform.close();
            if (ownsPool) {
                context.pool().close();
            }
        } finally {
            freed.complete(null);
        }
    }
}
