package io.farwire.internal.lane.flow;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.SendResult;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.LoopLease;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.loop.TimerWheel;
import io.farwire.internal.transport.FrameCursor;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs one connection's work on its loop, and ends the connection if any of that work throws. */
public final class ConnectionScheduler {
    /** The most that one part sends or delivers before the others, and other connections, get to run. */
    public static final int QUANTUM_BYTES = 256 * 1024;

    /** What is scheduled. The loop's thread calls it. */
    public interface Driver {
        /** Gives every part a chance to send and deliver. */
        void pump();

        /** Starts what was committed to the link on its way. */
        void flush();

        /** Ends the connection, at the end of this iteration. */
        void fail(FarwireException cause);

        /** The peer has gone. What did arrive from it is delivered before the connection ends. */
        void lose(FarwireException cause);

        /** One of the application's callbacks threw. */
        void callbackFailed(Throwable thrown);
    }

    private final EventLoop loop;
    private final LoopLease lease;
    private final CoalescingTask wake;
    private final DeferredTask pump = DeferredTask.of(this::runPump);

    /** Not a lambda, whose call would be shared by every deferred task and so not be inlined. */
    private final DeferredTask flush = new DeferredTask() {
        @Override
        protected void run() {
            endRun();
            driver().flush();
        }
    };

    /** Made beforehand for a loop's connections, since there may be no heap left when it is needed. */
    private record NoHeap(FarwireException failure) {
        NoHeap() {
            this(new FarwireException(Code.NO_MEMORY, "This end ran out of heap. Give the JVM more."));
            // The stack trace would point at the first connection, not at the failure.
            this.failure.setStackTrace(new StackTraceElement[0]);
        }
    }

    final FarwireException noHeap;

    private @Nullable Driver driver;
    /** The last to have been started. */
    private @Nullable MessageRun run;

    private long turn;
    private volatile @Nullable FarwireException cause;
    private volatile @Nullable FarwireException abortCause;

    public ConnectionScheduler(EventLoop loop) {
        this.loop = loop;
        this.lease = loop.lease();
        this.noHeap = loop.local(NoHeap.class, NoHeap::new).failure();
        this.wake = new CoalescingTask(loop, this::pumpSoon);
    }

    /** Called once, before anything is scheduled. */
    public void drive(Driver connection) {
        driver = connection;
    }

    private Driver driver() {
        return Objects.requireNonNull(driver);
    }

    /** Any thread. */
    public EventLoop loop() {
        return loop;
    }

    /** Any thread. */
    public boolean inLoop() {
        return loop.inLoop();
    }

    /** Any thread. */
    public long nanoTime() {
        return loop.nanoTime();
    }

    /** Something was queued, or something that it waited for has happened. */
    public void pumpSoon() {
        loop.defer(pump);
    }

    /** A frame went straight to the link. */
    public void flushSoon() {
        if (!flush.isDue()) {
            loop.defer(flush);
        }
    }

    private void runPump() {
        endRun();
        driver().pump();
    }

    /** Whether something has been written to the link in this iteration. */
    public boolean isFlushDue() {
        return flush.isDue();
    }

    /** A flush must be due, since that ends the run at the latest. */
    @SuppressWarnings("ReferenceEquality") // A skipped store skips the collector's barrier.
    public void startRun(MessageRun next, FrameCursor cursor, long longestMessage) {
        endRun();
        if (run != next) {
            run = next;
        }
        next.start(cursor, longestMessage);
    }

    /** For whatever sends on this connection in another way, or needs its counts to be exact. It also ends a writer's turn. */
    public void endRun() {
        turn++;
        if (run != null) {
            run.end();
        }
    }

    /** Starts a writer's turn, which ends that of any other. Returns its number. */
    public long beginTurn() {
        return ++turn;
    }

    /** The number of the present turn. */
    public long turn() {
        return turn;
    }

    /** For a thread that has leased the loop, and so has no end of an iteration. */
    void flushIfWritten() {
        if (flush.isDue()) {
            // Behind other tasks it stays due, and the second flush finds nothing.
            var _ = loop.tryWithdraw(flush);
            endRun();
            try {
                driver().flush();
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        }
    }

    /** As {@link LoopLease#keepSpinning()}. */
    public void keepSpinning() {
        lease.keepSpinning();
    }

    /** As {@link #pumpSoon()}, from any thread. */
    public void wake() {
        if (loop.inLoop()) {
            pumpSoon();
        } else {
            wake.raise();
        }
    }

    /** As {@link #wake()}, for something that has been queued to be sent. On the loop it ends a writer's turn, as any other send does. */
    public void onQueued() {
        if (loop.inLoop()) {
            endRun();
        }
        wake();
    }

    public void defer(DeferredTask task) {
        loop.defer(task);
    }

    /** As {@link EventLoop#skipSpinning()}. */
    public void skipSpinning() {
        loop.skipSpinning();
    }

    /**
     * Runs {@code action} on the loop, at once if the caller is there. Any thread.
     *
     * @return false if the loop has closed, and with it the connection
     */
    public boolean onLoop(Runnable action) {
        if (!loop.inLoop()) {
            return loop.submit(guarded(action));
        }
        guarded(action).run();
        return true;
    }

    public Timer timer(Runnable action) {
        return new Timer(loop, guarded(action));
    }

    /** As {@link #timer}, on the loop's wheel. All its connections are of one node, and ask for the same tick. */
    public TimerWheel.Entry coarseTimer(long tickNanos, Runnable action) {
        return loop.local(TimerWheel.class, () -> new TimerWheel(loop, tickNanos))
                .newEntry(guarded(action));
    }

    /** A future that the loop completes. Any thread. */
    public <T> CompletableFuture<T> newFuture() {
        return new LoopFuture<>(loop);
    }

    private Runnable guarded(Runnable action) {
        return () -> {
            try {
                action.run();
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        };
    }

    public void fail(FarwireException failure) {
        driver().fail(failure);
    }

    public void lose(FarwireException failure) {
        driver().lose(failure);
    }

    /** As {@link #fail}, for what escaped Farwire's own code. It works with no heap left. */
    public void crash(Throwable thrown) {
        FarwireException failure = noHeap;
        try {
            failure = Failures.of(thrown);
        } finally {
            fail(failure);
        }
    }

    public void callbackFailed(Throwable thrown) {
        driver().callbackFailed(thrown);
    }

    /** Whether the connection has not ended. Any thread. */
    public boolean isOpen() {
        return cause == null;
    }

    public void ended(FarwireException why) {
        cause = why;
    }

    /** The application has aborted the connection, which the loop has yet to end. Any thread. */
    public void aborting(FarwireException why) {
        abortCause = why;
    }

    /** The failure for something that was answered {@link SendResult#CLOSED}. Any thread. */
    public FarwireException refusedAsClosed() {
        FarwireException why = cause != null ? cause : abortCause;
        return why != null
                ? Failures.endedBy(why, true)
                : Failures.undelivered(Code.CLOSED, "The connection is draining or closing.");
    }
}
