package io.farwire.internal.loop;

import io.farwire.SendResult;
import io.farwire.WaitPolicy;
import io.farwire.internal.log.Log;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's work: tasks from other threads, hot sources, descriptors, timers, and chores at the end of each turn.
 * The first thread to poll owns the loop, and only it may call the methods that do not say otherwise.
 */
public final class EventLoop implements Executor {
    private static final int MAX_TASKS = 65_536;

    /** A spinning turn takes nanoseconds, so it reads the clock, and enters the kernel, only now and then. */
    private static final int MAX_TURNS_PER_CLOCK = 64;

    private static final long FAST_TURNS_NANOS = 20_000;
    private static final long KERNEL_POLL_NANOS = 100_000;

    /** While only hot sources have work, each system call delays a message of theirs. */
    private static final long BUSY_KERNEL_POLL_NANOS = 400_000;

    private static final long SWEEP_NANOS = 1_000_000;
    /** Past this, an adaptive loop offers its core to the threads that it may be waiting for. */
    private static final long YIELD_AFTER_NANOS = 15_000;

    private static final long STAND_IN_NANOS = 1_000_000;

    final Timers timers;
    private final Tasks tasks;
    private final Sources sources = new Sources();
    private final Chores chores = new Chores();
    private final Locals locals = new Locals();
    private final Signal wakeup = new Signal(this, () -> {});
    private final Poller poller;
    private final LongSupplier clock;
    private final WaitPolicy policy;
    private final long spinNanos;

    private volatile @Nullable Thread owner;

    /** The watchdog's visits since a turn last began. */
    private final AtomicInteger visits = new AtomicInteger();

    private volatile boolean overrun;
    private volatile boolean hasOwnThread;

    private @Nullable Rota rota;
    private boolean turning;
    private boolean closed;
    private int eagerSweeps;
    private boolean worked;
    private int turnsPerClock = 1;
    private int turnsToClock;
    private long now;
    private long lastWork;
    private long lastKernelPoll;
    private boolean kernelWasQuiet;
    private long lastSweep;

    /** Takes over the poller. */
    public EventLoop(Poller poller, LongSupplier clock, WaitPolicy policy, Duration spinTime) {
        this.poller = poller;
        this.clock = clock;
        this.policy = policy;
        this.spinNanos = Deadlines.nanos(spinTime);
        now = clock.getAsLong();
        lastSweep = now;
        timers = new Timers(now);
        tasks = new Tasks(poller);
        lastWork = now - spinNanos;
        lastKernelPoll = now - BUSY_KERNEL_POLL_NANOS;
    }

    public Poller poller() {
        return poller;
    }

    /** From now on, takes turns with other loops at {@link #watchShared}. */
    public void join(Rota turns) {
        rota = turns;
    }

    /** Watches a descriptor that other loops watch too, and of which any one reader serves them all. */
    public Poller.Watch watchShared(int descriptor, Runnable onReadable) {
        return rota == null ? poller.watch(descriptor, onReadable) : rota.join(this, descriptor, onReadable);
    }

    /** Whether the loop polls for a while before it sleeps, so that expecting input can pay. */
    public boolean spins() {
        return policy != WaitPolicy.SLEEP;
    }

    /** Any thread. */
    public long nanoTime() {
        return clock.getAsLong();
    }

    /** Any thread. */
    @SuppressWarnings("ReferenceEquality")
    public boolean inLoop() {
        return owner == Thread.currentThread();
    }

    /** Whether the calling thread is inside one of this loop's callbacks. Any thread. */
    public boolean inCallback() {
        return inLoop() && turning;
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
    public boolean standIn() {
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
                poll(STAND_IN_NANOS);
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

    /** For the watchdog. Returns how many of its visits in a row have found the loop inside one and the same turn. */
    public int visit() {
        int count = visits.incrementAndGet();
        if (!turning || poller.isWaiting()) {
            visits.set(1);
            return 0;
        }
        overrun = count > 1;
        return count - 1;
    }

    /** The thread that drives the loop, or last did. Any thread. */
    public @Nullable Thread owner() {
        return owner;
    }

    /** Whether callbacks have made this turn so long that the caller should leave the rest of its work to the next. */
    public boolean takeOverrun() {
        if (!overrun) {
            return false;
        }
        overrun = false;
        return true;
    }

    /** Makes the caller the owner. The thread before it must have left the loop for good. */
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

    /** Makes the caller the owner until {@link #giveBack()}, for threads that take turns under a lock of their own. */
    public void borrow() {
        owner = Thread.currentThread();
    }

    public void giveBack() {
        owner = null;
    }

    /**
     * Prepares for a sleep that happens elsewhere: whatever comes next makes the poller's descriptor readable.
     *
     * @return how long the sleep may last, which is zero if there is work already
     */
    public long rest() {
        enter();
        try {
            turnsToClock = 0;
            if (!sources.armAll() || !chores.isEmpty()) {
                return 0;
            }
            eagerSweeps = 0;
            long start = nanoTime();
            return tasks.maySleep() ? Math.max(0, timers.wakeBy(start + Deadlines.FOREVER_NANOS) - start) : 0;
        } finally {
            turning = false;
        }
    }

    /** One turn that starts with the kernel, as after a sleep. Returns how much work there was. */
    public int pollDescriptors() {
        enter();
        try {
            tasks.awake();
            turnsToClock = 0;
            lastKernelPoll = nanoTime();
            return poller.poll(0) + turn();
        } catch (Throwable bug) {
            report(bug);
            return 1;
        } finally {
            turning = false;
        }
    }

    /** Queues an application's task. Any thread. */
    @Override
    public void execute(Runnable task) {
        SendResult result = enqueue(new Task(task), MAX_TASKS);
        if (result != SendResult.ACCEPTED) {
            throw new RejectedExecutionException(
                    result == SendResult.FULL
                            ? "The loop has " + MAX_TASKS + " tasks waiting. Is a callback blocking it?"
                            : "The loop is closed.");
        }
    }

    /**
     * Queues a task of Farwire's own, whose number the caller bounds. Any thread.
     *
     * @return false if the loop has closed; otherwise the task will run
     */
    public boolean submit(Runnable task) {
        return enqueue(new Task(task), Long.MAX_VALUE) == SendResult.ACCEPTED;
    }

    /** Ends the current or the next {@link #poll(long)}. Any thread. */
    public void wakeup() {
        wakeup.raise();
    }

    SendResult enqueue(Task task, long limit) {
        return tasks.offer(task, limit);
    }

    /** Polls {@code source} in every turn, until it has been idle for a while and is armed. */
    public void heat(Source source) {
        sources.heat(source);
    }

    /** Stops polling {@code source}, without arming it. */
    public void forget(Source source) {
        source.hot = false;
    }

    /** Asks the kernel in every turn for the next millisecond, for traffic that only descriptors announce. */
    public void pollKernelEagerly() {
        // The first sweep may be due at once.
        eagerSweeps = 2;
    }

    public void atEndOfTurn(Chore chore) {
        chores.add(chore);
    }

    /** What a transport keeps for each loop. It is made on first use, and closed with the loop, last first. */
    public <T extends AutoCloseable> T local(Class<T> type, Supplier<T> factory) {
        return locals.get(type, factory);
    }

    /** One turn, without waiting. Returns how much work there was. */
    public int poll() {
        enter();
        try {
            return turn();
        } finally {
            turning = false;
        }
    }

    /** Turns until there is work, the thread is interrupted or the time is up, waiting as the policy says. */
    public int poll(long timeoutNanos) {
        enter();
        try {
            int work = turn();
            return work > 0 || timeoutNanos <= 0 ? work : await(timeoutNanos);
        } finally {
            turning = false;
        }
    }

    /** Runs the chores that are due, unless a turn is under way and will. */
    public void flush() {
        if (!inCallback()) {
            enter();
            try {
                chores.run();
            } finally {
                turning = false;
            }
        }
    }

    private void enter() {
        if (!inLoop() && !adopt()) {
            throw new IllegalStateException("This loop belongs to " + owner + ", and only that thread may drive it.");
        }
        if (turning || closed) {
            throw new IllegalStateException(closed ? "The loop is closed." : "A callback must not drive its own loop.");
        }
        turning = true;
        if (policy != WaitPolicy.SPIN) {
            // Any time may have passed since the last call, however fast the turns before it were.
            turnsToClock = 0;
        }
    }

    private int turn() {
        if (visits.get() != 0) {
            visits.set(0);
            // A spinning loop counts turns between readings of the clock, and its caller may have slowed down.
            turnsToClock = 0;
        }
        int work = chores.isEmpty() ? 0 : chores.run();
        try {
            work += sources.poll();
            if (!tasks.isEmpty()) {
                work += tasks.run();
            }
            // With no hot source to delay, a turn that found nothing may as well ask the kernel.
            if (eagerSweeps > 0 || (work == 0 && sources.isEmpty() && spins())) {
                work += poller.poll(0);
            }
            if (!chores.isEmpty()) {
                work += chores.run();
            }
            worked |= work > 0;
            turnsToClock -= 1 + work;
            if (turnsToClock <= 0) {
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
        turnsPerClock = now - before < FAST_TURNS_NANOS ? Math.min(2 * turnsPerClock, MAX_TURNS_PER_CLOCK) : 1;
        turnsToClock = turnsPerClock;
        int work = 0;
        if (now - lastSweep >= SWEEP_NANOS) {
            lastSweep = now;
            eagerSweeps = Math.max(0, eagerSweeps - 1);
            sources.sweep();
            chores.forgetFinished();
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
        return chores.isEmpty() ? work : work + chores.run();
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point of the adaptive policy's middle stage.
    private int await(long timeoutNanos) {
        long deadline = Deadlines.after(timeoutNanos < Deadlines.FOREVER_NANOS ? nanoTime() : now, timeoutNanos);
        int work = 0;
        while (work == 0 && deadline - now > 0 && !Thread.currentThread().isInterrupted()) {
            long idle = worked ? 0 : now - lastWork;
            if (policy == WaitPolicy.SLEEP || (policy == WaitPolicy.ADAPTIVE && idle >= spinNanos)) {
                work = sleep(deadline);
                worked |= work > 0;
            } else if (policy == WaitPolicy.ADAPTIVE && idle >= YIELD_AFTER_NANOS) {
                Thread.yield();
                turnsToClock = 0;
            } else {
                Thread.onSpinWait();
            }
            work += turn();
        }
        return work;
    }

    private int sleep(long deadline) {
        try {
            if (!sources.armAll() || !chores.isEmpty()) {
                return 1;
            }
            return poller.poll(tasks.maySleep() ? Math.max(0, timers.wakeBy(deadline) - nanoTime()) : 0);
        } catch (Throwable bug) {
            report(bug);
            return 1;
        } finally {
            tasks.awake();
            eagerSweeps = 0;
            turnsToClock = 0;
            lastKernelPoll = nanoTime();
        }
    }

    /** Runs every task that was accepted, then frees what the loop owns. */
    public void close() {
        if (closed) {
            return;
        }
        enter();
        tasks.close();
        while (!chores.isEmpty()) {
            chores.run();
        }
        locals.close();
        closed = true;
        turning = false;
        poller.close();
    }

    /** Whether tasks are refused. Any thread. */
    public boolean isClosed() {
        return tasks.isClosed();
    }

    static void report(Throwable failure) {
        Log.error("A task on a Farwire loop failed. The loop goes on.", failure);
    }
}
