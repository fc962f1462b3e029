package io.farwire.internal.node;

import io.farwire.internal.runtime.concurrent.StallWatch;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that looks at a node's loops from outside. It tells a loop whose iteration has run long to get back to its other
 * work, and logs the stack of one that is stuck. It counts its own checks rather than time, so a pause of the whole
 * process is no stall. It also reclaims the memory that the application has leaked, or that has long been idle.
 */
final class Watchdog implements AutoCloseable {
    private static final FailureLog FAILED = FailureLog.error("Farwire's watchdog failed, and goes on.");

    private static final Duration PERIOD = StallWatch.PERIOD;
    private static final Duration STALL = Duration.ofSeconds(5);
    private static final long CHECKS_PER_STALL = STALL.dividedBy(PERIOD);

    private final Set<EventLoop> loops = ConcurrentHashMap.newKeySet();
    private final Thread thread = Threads.daemon("farwire-watchdog", this::run);
    private volatile @Nullable MemoryPool pool;
    private volatile boolean closed;

    /** The first loop starts the thread. */
    synchronized void watch(EventLoop loop, MemoryPool ofNode) {
        pool = ofNode;
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
        // Loops can come and go by the thousand between two checks, and each keeps its pools alive.
        loops.removeIf(EventLoop::isClosed);
        loops.add(loop);
    }

    private void run() {
        long checkedAt = System.nanoTime();
        while (!closed) {
            // A pool that is filling up wakes it early.
            LockSupport.parkNanos(checkedAt + PERIOD.toNanos() - System.nanoTime());
            try {
                if (System.nanoTime() - checkedAt >= PERIOD.toNanos()) {
                    checkedAt = System.nanoTime();
                    loops.removeIf(EventLoop::isClosed);
                    loops.forEach(Watchdog::check);
                    Objects.requireNonNull(pool).sweepIfDue(checkedAt);
                }
                Objects.requireNonNull(pool).leaks().reclaim();
            } catch (OutOfMemoryError | InterruptedException _) {
                // The next check may have better luck.
            } catch (RuntimeException bug) {
                FAILED.report(bug);
            }
        }
    }

    private static void check(EventLoop loop) {
        Thread owner = loop.owner();
        if (loop.checkStall() == CHECKS_PER_STALL && owner != null) {
            Throwable stack = new Throwable("The stack of " + owner.getName());
            stack.setStackTrace(owner.getStackTrace());
            Log.warn(
                    "The loop on the thread %s has been stalled for %d s, and all its connections wait. Callbacks must not block: move slow work to another thread."
                            .formatted(owner.getName(), STALL.toSeconds()),
                    stack);
        }
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        Threads.join(thread, STALL);
    }
}
