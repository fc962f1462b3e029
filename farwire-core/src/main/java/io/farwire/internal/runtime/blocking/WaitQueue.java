package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.loop.EventLoop;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Threads that wait for something that a loop provides, such as space on a connection, served in the order in which they came. Only the first waits for the
 * space itself, and the loop takes it on that thread's behalf, so that callers which never wait cannot starve it.
 */
public final class WaitQueue {
    /** What is waited for. Any thread may call it. */
    public interface Resource {
        boolean tryAcquire();

        /** Undoes a {@link #tryAcquire()} that came too late. */
        default void release() {}
    }

    /** How a wait ended. */
    public enum Outcome {
        TAKEN,
        CLOSED,
        TIMED_OUT
    }

    /** Whoever takes this out of {@link #first} decides how the wait ends. */
    private record Waiter(Thread thread, Resource resource) {}

    private final @Nullable EventLoop loop;
    private final @Nullable Runnable wakeOwner;
    private final ReentrantLock turn = new ReentrantLock(true);
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicReference<@Nullable Waiter> first = new AtomicReference<>();
    private volatile boolean closed;

    /**
     * @param loop as for {@link Waits#await(EventLoop, long, Waits.Attempt)}
     * @param wakeOwner has {@link #offer()} called soon, from any thread. With null, the waiting thread calls it
     */
    public WaitQueue(@Nullable EventLoop loop, @Nullable Runnable wakeOwner) {
        this.loop = loop;
        this.wakeOwner = wakeOwner;
    }

    public boolean isEmpty() {
        return inside.get() == 0;
    }

    /** Waits to be the first, and returns false if the time is up. After true the caller must {@link #leave()}. */
    @SuppressWarnings("LockNotBeforeTry") // It is the caller that unlocks.
    public boolean enter(long timeoutNanos) throws InterruptedException {
        inside.incrementAndGet();
        boolean entered = false;
        try {
            entered = turn.tryLock(timeoutNanos, TimeUnit.NANOSECONDS);
            return entered;
        } finally {
            if (!entered) {
                inside.decrementAndGet();
            }
        }
    }

    /** As {@link #enter(long)}, with no deadline, and whether or not the thread is interrupted. */
    @SuppressWarnings("LockNotBeforeTry") // As above.
    public void enter() {
        inside.incrementAndGet();
        turn.lock();
    }

    public void leave() {
        inside.decrementAndGet();
        turn.unlock();
    }

    /** For the thread that is first. */
    public Outcome take(Resource resource, long timeoutNanos) throws InterruptedException {
        if (closed) {
            return Outcome.CLOSED;
        }
        if (resource.tryAcquire()) {
            return Outcome.TAKEN;
        }
        Waiter waiter = new Waiter(Thread.currentThread(), resource);
        first.set(waiter);
        try {
            // The space may have appeared just now, when nobody yet waited for it.
            if (wakeOwner == null) {
                offer();
            } else {
                wakeOwner.run();
            }
            var _ = Waits.await(loop, timeoutNanos, nanos -> park(waiter, nanos));
        } catch (InterruptedException | RuntimeException | Error abandoned) {
            if (!first.compareAndSet(waiter, null)) {
                resource.release();
            }
            throw abandoned;
        }
        return !first.compareAndSet(waiter, null) ? Outcome.TAKEN : closed ? Outcome.CLOSED : Outcome.TIMED_OUT;
    }

    private @Nullable Waiter park(Waiter waiter, long nanos) throws InterruptedException {
        if (!isOver()) {
            LockSupport.parkNanos(this, nanos);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return isOver() ? waiter : null;
    }

    private boolean isOver() {
        return closed || first.get() == null;
    }

    /** Serves the first thread, if what it waits for can be had now. Any thread. */
    public void offer() {
        for (Waiter waiter; (waiter = first.get()) != null && waiter.resource.tryAcquire(); ) {
            if (first.compareAndSet(waiter, null)) {
                LockSupport.unpark(waiter.thread);
                return;
            }
            waiter.resource.release();
        }
    }

    /** Ends every wait, now and later. Any thread. */
    public void close() {
        closed = true;
        Waiter waiter = first.get();
        if (waiter != null) {
            LockSupport.unpark(waiter.thread);
        }
    }
}
