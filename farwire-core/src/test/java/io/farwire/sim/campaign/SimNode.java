package io.farwire.sim.campaign;

import io.farwire.Buffer;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.internal.node.DrivenLoop;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.Platform;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.SimMachine;
import io.farwire.sim.Simulation;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** A production node on a simulated host, whose loops the simulation drives. */
final class SimNode implements Platform {
    /** One run in so many pays for real arenas, with which any touch of freed memory throws. */
    private static final int REAL_ARENA_ODDS = 64;

    /** Long enough for a silent peer to be given up on first. */
    private static final Duration PAST_IDLE_TIMEOUT = Duration.ofMinutes(2);

    /** What the pool throws on purpose. */
    static final class OutOfMemory extends OutOfMemoryError {
        private static final long serialVersionUID = 1;

        OutOfMemory() {
            super("on purpose");
        }
    }

    final SimMachine machine;

    /** The first card, which has the address of the sockets. */
    final SimHost host;

    final Config config;
    final FarwireNode node;
    final List<DrivenLoop> loops = new ArrayList<>();

    /** Whether an allocation has failed here. */
    boolean hasRunOut;

    private final Run run;
    private final Simulation sim;
    private final SimWorkers workers;
    private final MemoryPool pool;

    /** No two clocks agree. */
    private final long clockOffset;

    private RdmaProvider rdma;
    private int allocationsToFailure;
    private int failuresLeft;
    private boolean sparesApplication;
    private boolean leaving;
    private boolean freed;
    private long waitersSeenAt;

    @SuppressWarnings("MustBeClosedChecker") // Each slab owns its arena.
    SimNode(Run run, Profile profile, int cards) {
        this.run = run;
        sim = run.sim;
        workers = new SimWorkers(sim);
        clockOffset = run.draw.random().nextLong() >> 2;
        machine = sim.addMachine(profile, cards);
        host = machine.cards().getFirst();
        int pageBytes = run.draw.oneIn(4) ? 64 << 10 : 4096;
        machine.cards().forEach(card -> card.setPageBytes(pageBytes));
        config = OddSettings.draw(run.draw, profile, run.faultLevel, run.littleLockedMemory, run.keyed);
        config.get(AllSettings.RDMA_MAX_LOCKED).ifPresent(host::setLockedMemoryLimit);
        long idle = config.get(AllSettings.POOL_IDLE);
        boolean realArenas = run.draw.oneIn(REAL_ARENA_ODDS);
        pool = new MemoryPool(
                idle,
                workers(),
                () -> realArenas ? Arena.ofShared() : run.scratch.arena(sim::freeing),
                this::beforeAllocation);
        node = new FarwireNode(config, this, pool);
        for (int count = run.draw.oneIn(6) ? 2 : 1; count > 0; count--) {
            loops.add((DrivenLoop) node.newLoop());
            sim.driveAsThread(loops.getLast());
        }
        run.invariants.trace(this, profile.name(), config);
    }

    void freeze(Duration time) {
        sim.freeze(run.draw.oneOf(loops).eventLoop(), time);
    }

    /** Makes one of the pool's coming allocations fail, and sometimes a few more after it. */
    void failAllocation(int nth) {
        allocationsToFailure = nth;
        failuresLeft = run.draw.oneIn(4) ? run.draw.between(2, 6) : 1;
    }

    private void beforeAllocation() {
        if (failuresLeft > 0 && !sparesApplication && --allocationsToFailure <= 0) {
            failuresLeft--;
            hasRunOut = true;
            run.invariants.trace(this, "runs out of memory", "");
            run.invariants.reach("failed allocation");
            throw new OutOfMemory();
        }
    }

    /** Memory that the application takes for itself. It does not fail, which would test only the application. */
    Buffer buffer(long size) {
        sparesApplication = true;
        try {
            return node.buffer(size);
        } finally {
            sparesApplication = false;
        }
    }

    void cutSockets() {
        run.sockets.cut(host.address());
    }

    void resetSockets() {
        run.onSocketsReset();
        run.sockets.reset(host.address());
    }

    void kill() {
        machine.cards().forEach(SimHost::kill);
        run.sockets.kill(host.address());
    }

    void heal() {
        failuresLeft = 0;
        machine.cards().forEach(SimHost::heal);
        run.sockets.restore(host.address());
        loops.forEach(loop -> sim.freeze(loop.eventLoop(), Duration.ZERO));
    }

    /** Closes the node or shuts it down, unless that has begun. */
    void leave() {
        if (leaving) {
            return;
        }
        leaving = true;
        InvariantChecker.Debt debt = run.invariants.owe(this, "leaving");
        if (run.draw.oneIn(2)) {
            // From a callback, a close finishes in the background.
            loops.getFirst().execute(() -> {
                node.close();
                debt.end();
            });
            return;
        }
        boolean hasty = run.draw.oneIn(3);
        run.aborted |= hasty;
        var _ = node.startShutdown(hasty ? Duration.ofNanos(run.draw.spread(0, 500_000)) : PAST_IDLE_TIMEOUT)
                .thenAccept(inTime -> {
                    debt.end();
                    run.invariants.reach(inTime ? "shutdown in time" : "shutdown out of time");
                    run.invariants.check(
                            inTime || hasty || run.isHarmful(), this, "missed its deadline for a shutdown");
                });
    }

    boolean hasAmpleBudget() {
        return pool.budget().limit() >= 16 << 20;
    }

    MemoryPool pool() {
        return pool;
    }

    /** A connection is reported closed a moment after its end was decided. */
    boolean hasJustHadWaiters() {
        return sim.nanoTime() - waitersSeenAt < Duration.ofMillis(5).toNanos();
    }

    boolean isLeaving() {
        return leaving;
    }

    /** Whether its buffers, messages and regions have become invalid. */
    boolean isFreed() {
        return freed;
    }

    void checkNothingIsLeft() {
        InvariantChecker invariants = run.invariants;
        if (pool.blocksInUse() != 0 || pool.allocatedBytes() != 0 || rdma.registeredBytes() != 0) {
            invariants.object("%s kept %d blocks, %d allocated bytes and %d registered"
                    .formatted(this, pool.blocksInUse(), pool.allocatedBytes(), rdma.registeredBytes()));
        }
        invariants.check(
                pool.budget().total() == 0 && !pool.budget().hasWaiters(), this, "left its budget out of balance");
        invariants.reach("waited for the budget", pool.budget().grants());
        Stats stats = node.stats();
        invariants.check(stats.get(Metric.CONNECTIONS) == 0, this, "still counts a connection");
        for (Metric path : List.of(Metric.PIECED_MESSAGES, Metric.SLOT_MESSAGES, Metric.RENDEZVOUS_MESSAGES)) {
            invariants.reach(path + " on " + host.profile(), stats.get(path));
        }
        invariants.reach("credit stall", Long.signum(stats.get(Metric.CREDIT_STALL_NANOS)));
        machine.cards().forEach(card -> card.failedCalls().forEach(call -> invariants.reach("failed " + call)));
        invariants.reach("path failed on " + host.profile(), stats.get(Metric.PATHS_FAILED));
        invariants.reach("path added on " + host.profile(), stats.get(Metric.PATHS_ADDED));
    }

    @Override
    public Poller newPoller() {
        return sim.newPoller();
    }

    @Override
    public long nanoTime() {
        waitersSeenAt = pool.budget().hasWaiters() ? sim.nanoTime() : waitersSeenAt;
        return sim.nanoTime() + clockOffset;
    }

    @Override
    public RandomGenerator random() {
        return sim.random();
    }

    @Override
    public Executor workers() {
        return workers;
    }

    @Override
    public Bootstrap tcp(NodeContext context) {
        return run.sockets.at(host.address());
    }

    @Override
    public Optional<Upgrade> shm(NodeContext context) {
        return Optional.empty();
    }

    @Override
    public Optional<RdmaProvider> rdma(NodeContext context) {
        rdma = new RdmaTransport(context, machine);
        return Optional.of(rdma);
    }

    @Override
    public void close() {
        workers.finish();
        pool.close();
        freed = true;
    }

    @Override
    public String toString() {
        return host.toString();
    }
}
