package io.farwire.sim;

import io.farwire.WaitPolicy;
import io.farwire.internal.node.DrivenLoop;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Hosts, their cards and their event loops, run step by step on the caller's thread.
 *
 * <pre>{@code
 * var sim = new Simulation(seed);
 * SimHost host = sim.addHost(Profile.CONNECTX); // a Fabric
 * EventLoop loop = sim.newLoop();
 * ... start something, with sim.workers() and sim.random() ...
 * sim.runUntil("the echo", () -> echoed);
 * ... close everything ...
 * sim.verify();
 * }</pre>
 */
public final class Simulation {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);
    private static final long MAX_STEPS = 20_000_000;

    final SeededRandom dice;
    final VirtualClock agenda;
    final Audit audit = new Audit();
    final Network network;
    long sleeps;
    long refusals;
    boolean expectsRefusals;
    boolean deliversLate;
    boolean demandsIsolation;
    long latePackets;

    /** The loop whose iteration this is, if any. */
    LoopDriver running;

    /** Null unless speed is being modelled. */
    LinkTiming timing;

    private final long seed;
    private final RandomGenerator random;
    private final List<Descriptor> descriptors = new ArrayList<>();
    private final List<LoopDriver> loops = new ArrayList<>();
    private BiConsumer<SimHost, byte[]> tap;
    private Consumer<Object> onCall = _ -> {};

    public Simulation(long seed) {
        this.seed = seed;
        var root = new SplittableRandom(seed);
        dice = new SeededRandom(root.split());
        random = root.split();
        agenda = new VirtualClock(dice);
        network = new Network(agenda, dice);
    }

    public long seed() {
        return seed;
    }

    /** For the workload and the code under test. The cards draw from a stream of their own. */
    public RandomGenerator random() {
        return random;
    }

    /** The virtual clock. */
    public long nanoTime() {
        return agenda.now();
    }

    /** A machine with one card. Host n, from 1, is at 192.0.2.n and 2001:db8::n, which exist only in here. */
    public SimHost addHost(Profile profile) {
        return addCard(profile, SimHost.DEVICE);
    }

    /** A machine whose cards are named sim0, sim1 and so on, each with addresses of its own. */
    public SimMachine addMachine(Profile profile, int cards) {
        return new SimMachine(IntStream.range(0, cards)
                .mapToObj(card -> addCard(profile, "sim" + card))
                .toList());
    }

    private SimHost addCard(Profile profile, String device) {
        var host = new SimHost(this, profile, network.hosts.size() + 1, device);
        network.hosts.add(host);
        return host;
    }

    /** Models speed from now on. Each job of a worker then takes as long as a firmware command. */
    public void time(LinkTiming model) {
        timing = model;
        dice.steady();
    }

    /** Charges the running loop for some work, if speed is being modelled, and returns when that will be done. */
    long charge(long nanos) {
        return timing == null || running == null ? nanoTime() : running.charge(nanos);
    }

    /** A firmware command or a blocking call, which would hold up every connection of a loop. */
    void slowCall(Object what) {
        if (running != null && !running.isClosing()) {
            running.charge(LinkTiming.SLOW_CALL.toNanos());
            audit.misuse("a loop was held up for milliseconds by " + what);
        }
    }

    /** Does at once what another thread would. */
    public void offLoop(Runnable work) {
        LoopDriver waiting = running;
        running = null;
        try {
            work.run();
        } finally {
            running = waiting;
        }
    }

    /** Runs each job as a later step, in any order. */
    public Executor workers() {
        return job -> after(timing == null ? dice.delay() + dice.delay() : LinkTiming.SLOW_CALL.toNanos(), job);
    }

    public void after(Duration delay, Runnable action) {
        after(delay.toNanos(), action);
    }

    public void after(long delayNanos, Runnable action) {
        agenda.software(delayNanos, () -> {
            action.run();
            stirLoops(null);
        });
    }

    /** A poller for this simulation's descriptors. Unless its loop is {@linkplain #drive driven}, waiting steps. */
    public Poller newPoller() {
        return new SimPoller(this);
    }

    /** A loop that the simulation drives until it is closed. */
    public EventLoop newLoop() {
        var loop = new EventLoop(newPoller(), this::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
        drive(loop);
        return loop;
    }

    /** Drives a loop that was made with {@link #newPoller()}, {@link #nanoTime()} and {@link WaitPolicy#SLEEP}. */
    public void drive(EventLoop loop) {
        loop.adopt();
        loops.add(new LoopDriver(this, loop, loop::poll));
    }

    /**
     * Drives a node's loop as a thread of its own would. Between its iterations every caller is an unauthenticated peer to it, and it
     * gets no iteration unless a descriptor, a timer or a task wakes it.
     */
    public void driveAsThread(DrivenLoop loop) {
        var _ = new LoopDriver(this, loop.eventLoop(), nanos -> {
            int work = loop.poll(Duration.ofNanos(nanos));
            loop.eventLoop().disown();
            return work;
        });
    }

    /** Shows {@code listener} the private data and the SENDs of every host. */
    public void overhear(BiConsumer<SimHost, byte[]> listener) {
        tap = listener;
    }

    /** Runs {@code hook}, which may throw, in each call that can fail. It is given the host or the poller that was called. */
    public void onCall(Consumer<Object> hook) {
        onCall = hook;
    }

    void called(Object callee) {
        onCall.accept(callee);
    }

    void said(SimHost host, Supplier<MemorySegment> bytes) {
        if (tap != null) {
            tap.accept(host, bytes.get().toArray(ValueLayout.JAVA_BYTE));
        }
    }

    /** How often a driven loop has armed its queues and gone to sleep. */
    public long sleeps() {
        return sleeps;
    }

    /** Reports memory that is being freed, which is a misuse if a card still has any of it registered. */
    public void freeing(MemorySegment memory) {
        for (Resource resource : audit.open) {
            if (resource instanceof SimMemoryRegion registration && registration.liesIn(memory)) {
                audit.misuse(registration + " had its memory freed while it was registered");
            }
        }
    }

    /** Stops a loop for a while, as SIGSTOP or a long collection would. Its card works on. Zero thaws it. */
    public void freeze(EventLoop loop, Duration time) {
        ((SimPoller) loop.poller()).driver.freeze(time.toNanos());
    }

    /** Takes one step. Returns false if nothing will ever happen again. */
    public boolean step() {
        if (agenda.runNext(Long.MAX_VALUE)) {
            return true;
        }
        stirLoops(null);
        boolean stirred = false;
        while (loops.stream().anyMatch(LoopDriver::isStirred) && agenda.runNext(Long.MAX_VALUE)) {
            stirred = true;
        }
        return stirred && !agenda.isEmpty();
    }

    /** Steps until the condition holds, and fails the test if five virtual minutes do not bring that. */
    public void runUntil(String what, BooleanSupplier condition) {
        if (!runUntil(condition, TIMEOUT)) {
            throw failure("Waited in vain for " + what + ".");
        }
    }

    public void runUntil(BooleanSupplier condition) {
        runUntil("a condition", condition);
    }

    /** Steps until the condition holds or the time is up, and returns whether it holds. It fails on a misuse. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        long deadline = nanoTime() + limit.toNanos();
        stirLoops(null);
        for (long steps = 0; !condition.getAsBoolean(); steps++) {
            if (audit.isFatal()) {
                throw failure("The card was misused.");
            }
            if (steps == MAX_STEPS) {
                throw failure("Still busy after " + MAX_STEPS + " steps.");
            }
            if (!agenda.runNext(deadline)) {
                agenda.advanceTo(deadline);
                return condition.getAsBoolean();
            }
        }
        return true;
    }

    public void runFor(Duration time) {
        runUntil(() -> false, time);
    }

    /** Lets the run go on after a misuse, for a test that provokes one and then calls {@link #takeMisuses()}. */
    public void tolerateMisuse() {
        audit.tolerate();
    }

    /** Makes a bad remote key only break its queue pair, for a test that judges {@link #refusals()} itself. */
    public void expectRefusals() {
        expectsRefusals = true;
    }

    /** From now on it is a misuse to make a key that reaches more than its range, or that another queue pair's peer could use. */
    public void demandIsolation() {
        demandsIsolation = true;
    }

    /** From now on, what a queue pair has sent may still land after it has been destroyed, as from a switch. */
    public void deliverLate() {
        deliversLate = true;
    }

    /** How many requests have landed so. */
    public long latePackets() {
        return latePackets;
    }

    /** How many one-sided requests a card has refused. */
    public long refusals() {
        return refusals;
    }

    /** What a real card would have punished, since the last call. */
    public List<String> takeMisuses() {
        return audit.takeMisuses();
    }

    /** The domains, registrations, windows, queues, queue pairs, ids and channels that are open. */
    public List<String> leaks() {
        return audit.leaks();
    }

    /** Fails the test if a card was misused or anything is still open. */
    public void verify() {
        if (!audit.misuses().isEmpty() || !leaks().isEmpty()) {
            throw failure("The run was not clean. Still open: " + leaks() + ".");
        }
    }

    /** An error that names the seed, the time and the misuses. */
    public AssertionError failure(String what) {
        String misuses = audit.misuses().isEmpty() ? "" : " Misuses: " + audit.misuses();
        return new AssertionError("Seed %d, at %,d ns: %s%s".formatted(seed, agenda.elapsed(), what, misuses));
    }

    Descriptor newDescriptor() {
        var descriptor = new Descriptor(Descriptor.FIRST + descriptors.size(), audit);
        descriptors.add(descriptor);
        return descriptor;
    }

    Descriptor descriptor(int number) {
        return descriptors.get(number - Descriptor.FIRST);
    }

    /** Code that has just run may have handed any loop a task, so each of the others takes a look. */
    void stirLoops(LoopDriver except) {
        for (LoopDriver loop : loops) {
            if (!loop.equals(except)) {
                loop.stir();
            }
        }
    }
}
