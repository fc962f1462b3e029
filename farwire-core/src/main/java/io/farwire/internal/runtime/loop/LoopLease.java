package io.farwire.internal.runtime.loop;

import io.farwire.internal.runtime.concurrent.YieldPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets an application's thread use a loop while the loop's own thread sleeps, so that a call need not be handed over and back.
 * Its holder is {@linkplain EventLoop#inLoop() in the loop}, but must run none of the application's callbacks.
 *
 * <p>A spinning loop cannot be leased. So one that serves only a caller who can poll for itself sleeps without spinning.
 */
public final class LoopLease implements Poller.Sleeper {
    /** What {@link #holder} is, when it is not the id of a thread. */
    private static final long AWAKE = 0;

    private static final long FREE = -1;

    private static final AtomicLongFieldUpdater<LoopLease> HOLDER =
            AtomicLongFieldUpdater.newUpdater(LoopLease.class, "holder");

    private static final int SPINS_BEFORE_PARK = 64;

    /** A holder can miss that the loop has parked, since it pays for no fence as it leaves. */
    private static final long PARK_NANOS = 50_000;

    /** For the holder. */
    public final YieldPolicy yields = new YieldPolicy(System::nanoTime);

    private final long spinNanos;
    private final AtomicBoolean callerSpins = new AtomicBoolean();
    private volatile long holder = AWAKE;

    /** The loop's thread, while it waits for the holder to leave. */
    private volatile @Nullable Thread waiting;

    // These only say when to spin, so a lost update does no harm.
    private long lastCaller;
    private boolean wanted;
    private boolean shared;
    private long sharedUntil;
    private boolean givesWay;

    public LoopLease(long spinNanos, long now) {
        this.spinNanos = spinNanos;
        sharedUntil = now;
    }

    /** Any thread. */
    public boolean isFree() {
        return holder == FREE && waiting == null;
    }

    /** Never waits. After true the caller must call {@link EventLoop#endLease()}. Any thread. */
    public boolean tryAcquire() {
        return isFree()
                && HOLDER.compareAndSet(this, FREE, Thread.currentThread().threadId());
    }

    /** For {@link EventLoop#endLease()}. */
    public void release() {
        HOLDER.lazySet(this, FREE);
        LockSupport.unpark(waiting);
    }

    /** Any thread. */
    public boolean isHeldByCaller() {
        return holder == Thread.currentThread().threadId();
    }

    /** Whether the loop's thread has woken, and waits for the holder to leave. */
    boolean isRecalled() {
        return waiting != null;
    }

    /** The caller would do the loop's work for itself. Callers that take turns are better served by the loop. Any thread. */
    public void want() {
        long caller = Thread.currentThread().threadId();
        if (caller != lastCaller) {
            lastCaller = caller;
            keepSpinning();
        } else if (!wanted) {
            wanted = true;
        }
    }

    /** There is traffic that only the loop's own thread can serve. Any thread. */
    public void keepSpinning() {
        if (!shared) {
            shared = true;
        }
    }

    /** Whether the caller may spin while it waits for the loop. After true it must call {@link #stopSpinning()}. Any thread. */
    public boolean tryStartSpinning() {
        return !callerSpins.get() && callerSpins.compareAndSet(false, true);
    }

    public void stopSpinning() {
        callerSpins.lazySet(false);
    }

    /** Decides anew whether to give way to a caller. */
    void review(long now) {
        if (shared) {
            shared = false;
            wanted = false;
            sharedUntil = now + spinNanos;
        }
        givesWay = wanted && now - sharedUntil >= 0;
    }

    /** Whether the loop sleeps as soon as it is idle. Any thread. */
    public boolean givesWay() {
        return givesWay && !shared;
    }

    @Override
    public void onSleep() {
        holder = FREE;
    }

    /** A holder does a bounded amount of work, and waits for nothing but short locks. */
    @Override
    public void onWake() {
        for (int spins = 0; !HOLDER.compareAndSet(this, FREE, AWAKE); spins++) {
            if (spins == 0) {
                waiting = Thread.currentThread();
            } else if (spins < SPINS_BEFORE_PARK) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(this, PARK_NANOS);
            }
        }
        waiting = null;
    }
}
