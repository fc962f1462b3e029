package io.farwire.internal.lane.flow;

import io.farwire.internal.runtime.concurrent.YieldPolicy;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.LoopLease;
import io.farwire.internal.transport.DirectInput;
import io.farwire.internal.wire.Wire;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets the thread that makes a call do the connection's work itself, if the loop is asleep. It writes its frame to the link, and
 * where the link allows that, polls for the one that it waits for. All else is left to the loop's thread, so no callback runs
 * here. Any thread may use it.
 *
 * <p>A virtual thread never takes the loop. It could lose its carrier at any lock, and all the loop's connections would then wait for another.
 */
public final class DirectCalls {
    private static final int POLLS_PER_CLOCK = 32;

    /** Calls that follow each other this closely are a burst. */
    private static final long BURST_NANOS = 5_000;

    /** A loop that takes longer to get back to sleep has real work. */
    private static final long MOST_PAUSE_NANOS = 100_000;

    private static final int CALLS_PER_YIELD = 64;

    private final EventLoop loop;
    private final LoopLease lease;
    private final ConnectionScheduler scheduler;
    private final @Nullable DirectInput input;
    private final boolean isInMemory;

    // Threads may lose each other's values, which does no harm.
    private int calls;
    private long lastCallEnded;

    public DirectCalls(EventLoop loop, ConnectionScheduler scheduler, @Nullable DirectInput input) {
        this.loop = loop;
        this.lease = loop.lease();
        this.scheduler = scheduler;
        this.input = loop.poller().tellsSleeper() ? input : null;
        isInMemory = this.input != null && this.input.isInMemory();
        lastCallEnded = System.nanoTime() - BURST_NANOS;
    }

    /** Tries to take the loop, to send so many bytes. After true the caller is in the loop, until it calls {@link #exit()}. */
    public boolean tryEnter(long length) {
        return tryEnter(length, isInMemory);
    }

    /** @param isSelfServed whether such calls leave the loop's thread nothing to do better */
    private boolean tryEnter(long length, boolean isSelfServed) {
        if (!loop.hasOwnThread() || loop.inLoop()) {
            return false;
        }
        boolean mayLease =
                length < Wire.MAX_BODY_BYTES && !Thread.currentThread().isVirtual();
        if (mayLease && isSelfServed) {
            lease.want();
        } else {
            lease.keepSpinning();
        }
        return mayLease && lease.isFree() && (isSelfServed || !isInBurst()) && lease.tryAcquire();
    }

    /** Where each flush is a system call or a post, a burst is cheaper on the loop's thread, which batches it. */
    private boolean isInBurst() {
        long now = System.nanoTime();
        if (now - lastCallEnded >= BURST_NANOS) {
            return false;
        }
        lastCallEnded = now;
        return true;
    }

    /** For a caller that will {@link #poll}. Unlike {@link #tryEnter(long)} it waits for a loop that has only woken for a moment. Calls that were handed to it would keep it awake. */
    public boolean enterSoon(long length) {
        if (tryEnter(length, input != null)) {
            return true;
        }
        for (long start = System.nanoTime(); pauseForLoop(start); ) {
            if (lease.tryAcquire()) {
                return true;
            }
        }
        // It is busy after all, and the next caller need not wait too.
        lease.keepSpinning();
        return false;
    }

    /** Lets the loop's thread run, unless it is not about to sleep, or the caller has been trying since {@code start} for too long. */
    public boolean pauseForLoop(long start) {
        if (!isLoopGivingWay() || System.nanoTime() - start >= Math.min(loop.spinNanos(), MOST_PAUSE_NANOS)) {
            return false;
        }
        letOthersRun();
        return true;
    }

    /** Whether the loop is another thread's, and sleeps as soon as it is idle, so that the caller can take it. */
    public boolean isLoopGivingWay() {
        return lease.givesWay() && !loop.inLoop() && !Thread.currentThread().isVirtual();
    }

    /** As {@link #enterSoon}, for a caller that only has something to wait for. */
    public boolean tryEnterToPoll() {
        if (!isInMemory) {
            lease.keepSpinning();
            return false;
        }
        return loop.spins() && enterSoon(0);
    }

    /** Starts what was written on its way, and gives the loop back. */
    public void exit() {
        try {
            scheduler.flushIfWritten();
        } finally {
            loop.endLease();
        }
        if (!isInMemory) {
            lastCallEnded = System.nanoTime();
        }
    }

    /** For each call that may block. A virtual thread that never had to park would otherwise keep its carrier. */
    public void shareCarrier() {
        if (Thread.currentThread().isVirtual() && ++calls % CALLS_PER_YIELD == 0) {
            letOthersRun();
        }
    }

    /**
     * Flushes, and polls for a frame whose delivery runs no code of the application's. For a caller that has entered.
     *
     * @return false if it gave up early, so that the loop's thread may be about to deliver the frame
     */
    public boolean poll(IntPredicate wanted, long timeoutNanos) {
        scheduler.flushIfWritten();
        if (input == null || !loop.spins() || Thread.currentThread().isInterrupted()) {
            return false;
        }
        try {
            return pollFor(input, wanted, timeoutNanos);
        } finally {
            input.endPolling();
        }
    }

    private boolean pollFor(DirectInput link, IntPredicate wanted, long timeoutNanos) {
        DirectInput.Found found = spin(link, wanted, timeoutNanos);
        lease.yields.onWaitEnded(found != DirectInput.Found.NOTHING);
        return found == DirectInput.Found.NOTHING ? !loop.needsOwnThread() : found == DirectInput.Found.DELIVERED;
    }

    private DirectInput.Found spin(DirectInput link, IntPredicate wanted, long timeoutNanos) {
        YieldPolicy yields = lease.yields;
        long start = 0;
        long nanos = 0;
        for (int polls = 1; !loop.needsOwnThread(); polls++) {
            DirectInput.Found found = link.poll(wanted);
            if (found != DirectInput.Found.NOTHING) {
                return found;
            }
            if (polls % POLLS_PER_CLOCK == 0 || yields.isDue(nanos)) {
                long now = System.nanoTime();
                start = start == 0 ? now : start;
                nanos = now - start;
                if (nanos >= Math.min(timeoutNanos, loop.spinNanos())
                        || Thread.currentThread().isInterrupted()) {
                    break;
                }
                if (yields.isDue(nanos)) {
                    yields.yieldCore();
                }
            }
            Thread.onSpinWait();
        }
        return DirectInput.Found.NOTHING;
    }

    /** Waits a little for the loop's thread to deliver, before the caller parks. One thread at a time does, for each loop. */
    public void awaitBriefly(BooleanSupplier isDone, long timeoutNanos) {
        // A virtual thread's yield gives up its carrier, but not the core, which the loop may need.
        long most = Math.min(timeoutNanos, loop.spinNanos());
        long nanos = Thread.currentThread().isVirtual() ? Math.min(most, YieldPolicy.SPIN_NANOS) : most;
        if (nanos <= 0 || !lease.tryStartSpinning()) {
            return;
        }
        try {
            long start = System.nanoTime();
            while (!isDone.getAsBoolean()
                    && System.nanoTime() - start < nanos
                    && !Thread.currentThread().isInterrupted()) {
                letOthersRun();
            }
        } finally {
            lease.stopSpinning();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // The thread that is waited for may need this core.
    private static void letOthersRun() {
        Thread.yield();
    }
}
