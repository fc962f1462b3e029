package io.farwire.internal.runtime.loop;

import io.farwire.SendResult;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's work: tasks from other threads, hot sources, descriptors, timers, and deferred tasks at the end of each iteration.
 * The first thread to poll owns the loop, and only it may call the methods that do not say otherwise.
 */
public final class EventLoop implements IoLoop, Executor {
    private static final FailureLog FAILED = FailureLog.error("A task on a Farwire loop failed. The loop goes on.");

    private static final int MAX_TASKS = 65_536;

    /** A spinning iteration takes nanoseconds, so it reads the clock, and enters the kernel, only now and then. */
    private static final int MAX_ITERATIONS_PER_CLOCK = 64;

    private static final long FAST_ITERATIONS_NANOS = 20_000;
    private static final long KERNEL_POLL_NANOS = 100_000;

    /** While only hot sources have work, each system call delays their messages. */
    private static final long BUSY_KERNEL_POLL_NANOS = 400_000;

    private static final long SWEEP_NANOS = 1_000_000;
    /** Past this, an adaptive loop offers its core to the threads that it may be waiting for. */
    private static final long YIELD_AFTER_NANOS = 15_000;

    private static final long ORPHAN_POLL_NANOS = 1_000_000;

    /** The callbacks of what ends a sleep run before the sleep returns. */
    private static final long ASLEEP = Long.MIN_VALUE;

    public final Timers timers;
    private final TaskQueue tasks;
    private final HotPollables sources = new HotPollables();
    private final DeferredTasks deferredTasks = new DeferredTasks();
    private final LoopLocals locals = new LoopLocals();
    private final CoalescingTask wakeup = new CoalescingTask(this, () -> {});
    private final Poller poller;
    private final LongSupplier clock;
    private final WaitPolicy policy;
    private final long spinNanos;

    private volatile @Nullable Thread owner;

    /** The watchdog's checks since an iteration last began. */
    private final AtomicInteger stallChecks = new AtomicInteger();

    private volatile boolean overrun;
    private volatile boolean hasOwnThread;

    private @Nullable SharedFdOwnership fdOwnership;
    private boolean iterating;
    private boolean closed;
    private int eagerSweeps;
    private boolean worked;
    private int iterationsPerClock = 1;
    private int iterationsToClock;
    private long now;
    private long lastWork;
    private long lastKernelPoll;
    private boolean kernelWasQuiet;
    private long lastSweep;
    private long wokeAt;
    private boolean skipsSpinning;

    /** Takes over the poller. */
    public EventLoop(Poller poller, LongSupplier clock, WaitPolicy policy, Duration spinTime) {
        this.poller = poller;
        this.clock = clock;
        this.policy = policy;
        this.spinNanos = Deadlines.nanos(spinTime);
        now = clock.getAsLong();
        lastSweep = now;
        timers = new Timers(now);
        tasks = new TaskQueue(poller);
        lastWork = now - spinNanos;
        lastKernelPoll = now - BUSY_KERNEL_POLL_NANOS;
    }

    public Poller poller() {
        return poller;
    }

    /** From now on, takes turns with other loops at {@link #watchShared}. */
    public void shareDescriptors(SharedFdOwnership turns) {
        fdOwnership = turns;
    }

    /** Watches a descriptor that other loops watch too, and of which any one reader serves them all. */
    public Poller.Watch watchShared(int descriptor, Runnable onReadable) {
        return fdOwnership == null
                ? poller.watch(descriptor, onReadable)
                : fdOwnership.join(this, descriptor, onReadable);
    }

    /** Whether the loop polls for a while before it sleeps, so that expecting input can pay. */
    public boolean spins() {
        return policy != WaitPolicy.SLEEP;
    }

    /** Any thread. */
    public long nanoTime() {
        return clock.getAsLong();
    }

    /** For something that may outlive the loop, and must not keep it alive. */
    public LongSupplier clock() {
        return clock;
    }

    @SuppressWarnings("ReferenceEquality")
    @Override
    public boolean inLoop() {
        return owner == Thread.currentThread();
    }

    @Override
    public boolean inCallback() {
        return inLoop() && iterating;
    }

    /** How late the last timer ran. Any thread. */
    public long lagNanos() {
        return timers.lagNanos();
    }

    /** Promises that a thread of the node's drives this loop until it closes. */
    public void giveOwnThread() {
        hasOwnThread = true;
    }

    /** Any thread. */
    public boolean hasOwnThread() {
        return hasOwnThread;
    }

    /** Whether a living thread has polled this loop. Any thread. */
    public boolean isOwned() {
        Thread current = owner;
        return current != null && current.isAlive();
    }

    /** Makes the caller the owner, unless a living thread already is. Returns whether it now is. */
    public synchronized boolean adopt() {
        if (!isOwned()) {
            owner = Thread.currentThread();
        }
        return inLoop();
    }

    /**
     * Polls once in place of an owner that has died, for a caller that waits for the loop. The next thread to poll
     * still becomes the owner. Any thread.
     *
     * @return false if the loop has a living owner, or is closed
     */
    public boolean pollIfOrphaned() {
        if (!isOrphaned()) {
            return false;
        }
        synchronized (this) {
            Thread dead = owner;
            if (!isOrphaned() || closed) {
                return false;
            }
            owner = Thread.currentThread();
            try {
                poll(ORPHAN_POLL_NANOS);
                return true;
            } finally {
                owner = dead;
            }
        }
    }

    private boolean isOrphaned() {
        Thread current = owner;
        return current != null && !current.isAlive();
    }

    /** For the watchdog. Returns how many of its checks in a row have found the loop inside one and the same iteration. */
    public int checkStall() {
        int count = stallChecks.incrementAndGet();
        if (!iterating || poller.isWaiting()) {
            stallChecks.set(1);
            return 0;
        }
        overrun = count > 1;
        return count - 1;
    }

    @Override
    public @Nullable Thread owner() {
        return owner;
    }

    /** For how many whole periods of the watchdog the loop has been inside one iteration. Any thread. */
    public int stalledPeriods() {
        return Math.max(0, stallChecks.get() - 2);
    }

    /** As {@link #takeOverrun()}, for the rest of the iteration. */
    public boolean isOverrun() {
        return stallChecks.get() > 1;
    }

    /** Whether callbacks have made this iteration so long that the caller should leave the rest of its work to the next. */
    public boolean takeOverrun() {
        if (!overrun) {
            return false;
        }
        overrun = false;
        return true;
    }

    @Override
    public synchronized void takeOver() {
        owner = Thread.currentThread();
    }

    /**
     * Leaves the loop as if its thread slept: until the next poll no caller is the owner, and a task wakes the poller.
     * That lets the one thread of a simulation play both a loop's thread and the application's.
     */
    public void disown() {
        owner = null;
        if (!tasks.maySleep()) {
            poller.wakeup();
        }
    }

    @Override
    public void borrow() {
        owner = Thread.currentThread();
    }

    @Override
    public void giveBack() {
        owner = null;
    }

    @Override
    public long prepareToPark() {
        enter();
        try {
            iterationsToClock = 0;
            if (!sources.armAll() || !deferredTasks.isEmpty()) {
                return 0;
            }
            eagerSweeps = 0;
            long start = nanoTime();
            return tasks.maySleep() ? Math.max(0, timers.wakeBy(start + Deadlines.FOREVER_NANOS) - start) : 0;
        } finally {
            iterating = false;
        }
    }

    @Override
    public int pollDescriptors() {
        enter();
        try {
            tasks.awake();
            iterationsToClock = 0;
            lastKernelPoll = nanoTime();
            return poller.poll(0) + iterate();
        } catch (Throwable bug) {
            report(bug);
            return 1;
        } finally {
            iterating = false;
        }
    }

    /** Queues an application's task. Any thread. */
    @Override
    public void execute(Runnable task) {
        SendResult result = tasks.offer(new Task(task), MAX_TASKS);
        if (result != SendResult.ACCEPTED) {
            throw new RejectedExecutionException(
                    result == SendResult.FULL
                            ? "The loop has " + MAX_TASKS + " tasks waiting. Is a callback blocking it?"
                            : "The loop is closed.");
        }
    }

    @Override
    public boolean submit(Runnable task) {
        return tasks.offer(new Task(task), Long.MAX_VALUE) == SendResult.ACCEPTED;
    }

    @Override
    public void wakeup() {
        wakeup.raise();
    }

    @Override
    public void signalDescriptor() {
        poller.wakeup();
    }

    @Override
    public int descriptor() {
        return poller.descriptor();
    }

    @Override
    public Signal newSignal(Runnable action) {
        return new CoalescingTask(this, action);
    }

    @Override
    public Alarm newAlarm(Runnable action) {
        return new Timer(this, action);
    }

    @Override
    public Interest register(int descriptor, int events, IntConsumer onReady) throws IOException {
        return poller.register(descriptor, events, onReady);
    }

    @Override
    public Polling newPolling(Source source) {
        return new AdapterSource(this, source);
    }

    @Override
    public void runTasks() {
        enter();
        tasks.runAll();
        iterating = false;
    }

    TaskQueue tasks() {
        return tasks;
    }

    /** Polls {@code source} in every iteration, until it has been idle for a while and is armed. */
    public void startPolling(Pollable source) {
        sources.heat(source);
    }

    /** Stops polling {@code source}, without arming it. */
    public void stopPolling(Pollable source) {
        source.hot = false;
    }

    /** Asks the kernel in every iteration for the next millisecond, for traffic that only descriptors announce. */
    public void pollKernelEagerly() {
        // The first sweep may be due at once.
        eagerSweeps = 2;
    }

    /** What has just woken the loop was a heartbeat, after which no traffic is to be expected. */
    public void skipSpinning() {
        skipsSpinning |= wokeAt == ASLEEP || nanoTime() - wokeAt < spinNanos;
    }

    public void defer(DeferredTask deferred) {
        deferredTasks.add(deferred);
    }

    /** What a transport keeps for each loop. It is made on first use, and closed with the loop, last first. */
    public <T> T local(Class<T> type, Supplier<T> factory) {
        return locals.get(type, factory);
    }

    @Override
    public int poll() {
        enter();
        try {
            return iterate();
        } finally {
            iterating = false;
        }
    }

    @Override
    public int poll(long timeoutNanos) {
        enter();
        try {
            int work = iterate();
            return work > 0 || timeoutNanos <= 0 ? work : await(timeoutNanos);
        } finally {
            iterating = false;
        }
    }

    @Override
    public void flush() {
        if (!inCallback() && !closed) {
            enter();
            try {
                deferredTasks.run();
            } finally {
                iterating = false;
            }
        }
    }

    private void enter() {
        if (!inLoop() && !adopt()) {
            throw new IllegalStateException("This loop belongs to " + owner + ", and only that thread may drive it.");
        }
        if (iterating || closed) {
            throw new IllegalStateException(closed ? "The loop is closed." : "A callback must not drive its own loop.");
        }
        iterating = true;
        if (policy != WaitPolicy.SPIN) {
            // Any time may have passed since the last call, however fast the iterations before it were.
            iterationsToClock = 0;
        }
    }

    private int iterate() {
        if (stallChecks.get() != 0) {
            stallChecks.set(0);
            // A spinning loop counts iterations between readings of the clock, and its caller may have slowed down.
            iterationsToClock = 0;
        }
        int work = deferredTasks.isEmpty() ? 0 : deferredTasks.run();
        try {
            work += sources.poll();
            if (!tasks.isEmpty()) {
                work += tasks.run();
            }
            // With no hot source to delay, an iteration that found nothing may as well ask the kernel.
            if (eagerSweeps > 0 || (work == 0 && sources.isEmpty() && spins())) {
                work += poller.poll(0);
            }
            if (!deferredTasks.isEmpty()) {
                work += deferredTasks.run();
            }
            worked |= work > 0;
            iterationsToClock -= 1 + work;
            if (iterationsToClock <= 0) {
                work += tick();
            }
        } catch (Throwable bug) {
            report(bug);
        }
        return work;
    }

    /** The work that goes by the clock. */
    private int tick() {
        long before = now;
        now = clock.getAsLong();
        iterationsPerClock =
                now - before < FAST_ITERATIONS_NANOS ? Math.min(2 * iterationsPerClock, MAX_ITERATIONS_PER_CLOCK) : 1;
        iterationsToClock = iterationsPerClock;
        int work = 0;
        if (now - lastSweep >= SWEEP_NANOS) {
            lastSweep = now;
            eagerSweeps = Math.max(0, eagerSweeps - 1);
            sources.sweep();
            deferredTasks.forgetFinished();
        }
        boolean busy = kernelWasQuiet && (worked || now - lastWork < BUSY_KERNEL_POLL_NANOS);
        if (now - lastKernelPoll >= (busy ? BUSY_KERNEL_POLL_NANOS : KERNEL_POLL_NANOS)) {
            lastKernelPoll = now;
            int ready = poller.poll(0);
            kernelWasQuiet = ready == 0;
            // What has arrived is read before the timers run, so that our own pause does not look like the peer's.
            work += ready > 0 ? ready + sources.poll() : 0;
        }
        if (worked || work > 0) {
            worked = false;
            lastWork = now;
        }
        work += timers.run(now);
        return deferredTasks.isEmpty() ? work : work + deferredTasks.run();
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point of the adaptive policy's middle stage.
    private int await(long timeoutNanos) {
        long deadline = Deadlines.after(timeoutNanos < Deadlines.FOREVER_NANOS ? nanoTime() : now, timeoutNanos);
        int work = 0;
        while (work == 0 && deadline - now > 0 && !Thread.currentThread().isInterrupted()) {
            long idle = worked ? 0 : now - lastWork;
            if (policy == WaitPolicy.SLEEP || (policy == WaitPolicy.ADAPTIVE && (idle >= spinNanos || skipsSpinning))) {
                work = sleep(deadline);
                worked |= work > 0;
            } else if (policy == WaitPolicy.ADAPTIVE && idle >= YIELD_AFTER_NANOS) {
                Thread.yield();
                iterationsToClock = 0;
            } else {
                Thread.onSpinWait();
            }
            work += iterate();
        }
        return work;
    }

    private int sleep(long deadline) {
        try {
            if (!sources.armAll() || !deferredTasks.isEmpty()) {
                return 1;
            }
            skipsSpinning = false;
            wokeAt = ASLEEP;
            return poller.poll(tasks.maySleep() ? Math.max(0, timers.wakeBy(deadline) - nanoTime()) : 0);
        } catch (Throwable bug) {
            report(bug);
            return 1;
        } finally {
            tasks.awake();
            eagerSweeps = 0;
            iterationsToClock = 0;
            lastKernelPoll = nanoTime();
            wokeAt = lastKernelPoll;
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        enter();
        tasks.close();
        while (!deferredTasks.isEmpty()) {
            deferredTasks.run();
        }
        locals.close();
        closed = true;
        iterating = false;
        poller.close();
    }

    /** Whether tasks are refused. Any thread. */
    public boolean isClosed() {
        return tasks.isClosed();
    }

    static void report(Throwable failure) {
        FAILED.report(failure);
    }
}
