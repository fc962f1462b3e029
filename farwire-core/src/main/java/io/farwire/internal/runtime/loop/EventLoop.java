package io.farwire.internal.runtime.loop;

import io.farwire.SendResult;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.StallWatch;
import io.farwire.internal.runtime.concurrent.YieldPolicy;
import io.farwire.internal.runtime.log.FailureLog;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One thread's work: tasks from other threads, hot sources, descriptors, timers, and deferred tasks at the end of each iteration.
 * Only its owner may call the methods that do not say otherwise.
 */
public final class EventLoop extends OwnedLoop implements Executor {
    private static final FailureLog FAILED = FailureLog.error("A task on a Farwire loop failed. The loop goes on.");

    private static final int MAX_TASKS = 65_536;

    /** An answer over shared memory often comes within so many iterations, and a reading of the clock would delay it. */
    private static final int SPINS_BEFORE_CLOCK = 16;

    public final Timers timers;
    public final StallWatch stalls = new StallWatch();
    private final LoopCadence cadence;
    private final YieldPolicy yields;

    private final TaskQueue tasks;
    private final HotPollables sources = new HotPollables();
    private final DeferredTasks deferredTasks = new DeferredTasks();
    private final LoopLocals locals = new LoopLocals();
    private final CoalescingTask wakeup = new CoalescingTask(this, () -> {});
    private final Poller poller;
    private final LongSupplier clock;
    private final WaitPolicy policy;
    private final long spinNanos;

    private @Nullable SharedFdOwnership fdOwnership;
    private boolean iterating;

    /** Whether the next wait may begin without reading the clock. Never two in a row, so a timer is late by one call at most. */
    private boolean mayKeepTime;

    private long sleepsUntil;

    /** Takes over the poller. */
    public EventLoop(Poller poller, LongSupplier clock, WaitPolicy policy, Duration spinTime) {
        super(new LoopLease(Deadlines.nanos(spinTime), clock.getAsLong()));
        this.poller = poller;
        this.clock = clock;
        this.policy = policy;
        this.spinNanos = Deadlines.nanos(spinTime);
        cadence = new LoopCadence(clock, spinNanos);
        yields = new YieldPolicy(clock);
        timers = new Timers(cadence.now());

        tasks = new TaskQueue(poller);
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

    /** How long a thread polls for what it expects, before it sleeps. Any thread. */
    public long spinNanos() {
        return spins() ? spinNanos : 0;
    }

    /** Any thread. */
    public long nanoTime() {
        return clock.getAsLong();
    }

    /** For something that may outlive the loop, and must not keep it alive. */
    public LongSupplier clock() {
        return clock;
    }

    @Override
    public boolean inCallback() {
        return inLoop() && iterating;
    }

    /** How late the last timer ran. Any thread. */
    public long lagNanos() {
        return timers.lagNanos();
    }

    /** How long ago the loop last read the clock, which it does every few microseconds while its callbacks are quick. Any thread. */
    public long nanosSinceClock() {
        return nanoTime() - cadence.now();
    }

    /** For the watchdog. Returns how many of its checks in a row have found the loop inside one and the same iteration. */
    public int checkStall() {
        return stalls.check(iterating && !poller.isWaiting());
    }

    /**
     * Leaves the loop as if its thread slept: until the next poll no caller is the owner, and a task wakes the poller.
     * That lets the one thread of a simulation play both a loop's thread and the application's.
     */
    public void disown() {
        giveBack();
        if (!tasks.maySleep()) {
            poller.wakeup();
        }
    }

    /** For the holder of the lease: whether it should leave, because the loop's own thread has work. */
    public boolean needsOwnThread() {
        return lease.isRecalled() || !deferredTasks.isEmpty();
    }

    /** Releases the lease, and wakes the loop's thread if its holder has left anything that a sleep would miss. */
    public void endLease() {
        boolean wakes = !deferredTasks.isEmpty()
                || !sources.isEmpty()
                || cadence.isEager()
                || timers.wakeBy(sleepsUntil) != sleepsUntil;
        lease.release();
        if (wakes) {
            wakeup();
        }
    }

    @Override
    public long prepareToPark() {
        enter();
        try {
            cadence.forgetTime();
            if (!sources.armAll() || !deferredTasks.isEmpty()) {
                return 0;
            }
            cadence.endEagerness();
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
            cadence.restartKernelPolls();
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

    /** Arms {@code source} now, unless that finds work. */
    public void arm(Pollable source) {
        sources.armOne(source);
    }

    /** Asks the kernel in every iteration for the next millisecond, for traffic that only descriptors announce. */
    public void pollKernelEagerly() {
        cadence.startEagerness();
    }

    /** What has just woken the loop was a heartbeat, after which no traffic is to be expected. */
    public void skipSpinning() {
        cadence.skipSpinning();
    }

    public void defer(DeferredTask deferred) {
        deferredTasks.add(deferred);
    }

    /** Undoes the last {@link #defer}, if it was of this task, and returns whether it was. */
    public boolean tryWithdraw(DeferredTask deferred) {
        return deferredTasks.tryWithdraw(deferred);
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
        if (timeoutNanos <= 0) {
            return poll();
        }
        // A round trip takes one call to send and one to wait, and two readings of the clock would outlast it.
        enter(mayKeepTime);
        mayKeepTime = !mayKeepTime;
        try {
            int work = iterate();
            for (int spins = 0; work == 0 && spins < SPINS_BEFORE_CLOCK && expectsInput(); spins++) {
                Thread.onSpinWait();
                work = iterate();
            }
            mayKeepTime &= work > 0 && expectsInput();
            return work > 0 ? work : await(timeoutNanos);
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
        enter(false);
    }

    private void enter(boolean keepsTime) {
        if (!inLoop() && !adopt()) {
            throw new IllegalStateException("This loop belongs to " + owner() + ", and only that thread may drive it.");
        }
        if (iterating || closed) {
            throw new IllegalStateException(closed ? "The loop is closed." : "A callback must not drive its own loop.");
        }
        iterating = true;
        if (policy != WaitPolicy.SPIN && !keepsTime) {
            // Any time may have passed since the last call, however fast the iterations before it were.
            cadence.forgetTime();
        }
    }

    private int iterate() {
        if (stalls.onIteration()) {
            // A spinning loop counts iterations between readings of the clock, and its caller may have slowed down.
            cadence.forgetTime();
        }
        int work = deferredTasks.isEmpty() ? 0 : deferredTasks.run();
        try {
            work += sources.poll();
            if (!tasks.isEmpty()) {
                work += tasks.run();
            }
            // With no hot source to delay, an iteration that found nothing may as well ask the kernel.
            if (cadence.isEager() || (work == 0 && sources.isEmpty() && spins())) {
                work += poller.poll(0);
            }
            if (!deferredTasks.isEmpty()) {
                work += deferredTasks.run();
            }
            if (cadence.onIteration(work)) {
                work += tick();
            }
        } catch (Throwable bug) {
            report(bug);
        }
        return work;
    }

    /** The work that goes by the clock. */
    private int tick() {
        long now = cadence.readClock();
        if (policy != WaitPolicy.SPIN) {
            lease.review(now);
        }
        if (cadence.takeSweep()) {
            sources.sweep();
            deferredTasks.forgetFinished();
        }
        int work = 0;
        if (cadence.isKernelPollDue()) {
            int ready = poller.poll(0);
            cadence.onKernelPoll(ready);
            // What has arrived is read before the timers run, so that our own pause does not look like the peer's.
            work = ready > 0 ? ready + sources.poll() : 0;
        }
        cadence.dateWork();
        work += timers.run(now);
        return deferredTasks.isEmpty() ? work : work + deferredTasks.run();
    }

    /** Whether a hot source may have something at any moment. */
    private boolean expectsInput() {
        return spins() && !sources.isEmpty() && !cadence.isEager() && !lease.givesWay() && !cadence.hasSpunEnough();
    }

    private int await(long timeoutNanos) {
        long deadline =
                Deadlines.after(timeoutNanos < Deadlines.FOREVER_NANOS ? nanoTime() : cadence.now(), timeoutNanos);
        boolean isAdaptive = policy == WaitPolicy.ADAPTIVE;
        boolean hasSlept = false;
        int work = 0;
        while (work == 0
                && deadline - cadence.now() > 0
                && !Thread.currentThread().isInterrupted()) {
            if (policy == WaitPolicy.SLEEP || (isAdaptive && (cadence.hasSpunEnough() || lease.givesWay()))) {
                work = sleep(deadline);
                cadence.onWake(work);
                hasSlept = true;
            } else if (isAdaptive && yields.isDue(cadence.idleNanos())) {
                yields.yieldCore();
                cadence.forgetTime();
            } else {
                Thread.onSpinWait();
            }
            work += iterate();
        }
        yields.onWaitEnded(work > 0 && !hasSlept);
        return work;
    }

    private int sleep(long deadline) {
        try {
            if (!sources.armAll() || !deferredTasks.isEmpty()) {
                return 1;
            }
            cadence.onSleep();
            sleepsUntil = timers.wakeBy(deadline);
            long nanos = tasks.maySleep() ? Math.max(0, sleepsUntil - nanoTime()) : 0;
            return hasOwnThread() && nanos > 0 ? poller.poll(nanos, lease) : poller.poll(nanos);
        } catch (Throwable bug) {
            report(bug);
            return 1;
        } finally {
            tasks.awake();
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
