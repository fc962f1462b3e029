package io.farwire.internal.runtime.concurrent;

import io.farwire.internal.runtime.log.FailureLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Threads for calls that may block, started as needed. No job is ever refused, as most of them free something: when
 * there is no worker and none can be started, the caller runs it. Any thread may use it.
 */
public final class Workers implements Executor, AutoCloseable {
    private static final FailureLog FAILED = FailureLog.error("A job of a Farwire worker failed.");

    /** A worker can be stuck for minutes in one call, such as a connect on Soft-iWARP, so there are plenty. */
    private static final int MAX_WORKERS = 64;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    private final ThreadFactory factory;
    private final long idleNanos;
    /** Each job stands for something that has a bound of its own: a connect, a registration, a queued send. */
    private final Queue<Runnable> jobs =
            new LinkedBlockingQueue<>(); // An ArrayDeque that fails to grow loses all it holds.
    /** Also those that have left but not yet ended, since closing waits for them too. */
    private final List<Thread> threads = new ArrayList<>(2 * MAX_WORKERS);

    private int workers;
    private int idle;
    private boolean closed;

    /** @param idleTime after which a worker with nothing to do ends */
    public Workers(ThreadFactory factory, Duration idleTime) {
        this.factory = factory;
        this.idleNanos = idleTime.toNanos();
    }

    @Override
    public void execute(Runnable job) {
        if (!enqueue(job)) {
            run(job);
        }
    }

    private synchronized boolean enqueue(Runnable job) {
        if (!closed && jobs.size() >= idle && workers < MAX_WORKERS) {
            tryToStartWorker();
        }
        if (closed || workers == 0) {
            return false;
        }
        jobs.add(job);
        notify();
        return true;
    }

    private void tryToStartWorker() {
        try {
            threads.removeIf(thread -> !thread.isAlive());
            Thread thread = factory.newThread(this::work);
            threads.add(thread);
            thread.start();
            workers++;
        } catch (OutOfMemoryError _) {
            // That is how the JVM says that the host allows no more threads.
        }
    }

    private void work() {
        while (runNext()) {
            // Each job has a frame to itself, so that an idle worker does not keep its last job alive.
        }
    }

    private boolean runNext() {
        Runnable job = take();
        if (job != null) {
            run(job);
        }
        return job != null;
    }

    /** Null means that the worker has left. */
    private synchronized @Nullable Runnable take() {
        long deadline = System.nanoTime() + idleNanos;
        idle++;
        try {
            for (long left = idleNanos; jobs.isEmpty() && !closed && left > 0; left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException | OutOfMemoryError _) {
            // The same as having waited in vain.
        }
        idle--;
        if (jobs.isEmpty()) {
            workers--;
        }
        return jobs.poll();
    }

    private static void run(Runnable job) {
        try {
            job.run();
        } catch (Throwable failure) {
            // A worker that died here would still be counted, and jobs would be left for it.
            FAILED.report(failure);
        }
    }

    /** Waits for the workers to end, for as long as they get through the queue. Later jobs run on their callers. */
    @Override
    public void close() {
        List<Thread> ending;
        synchronized (this) {
            closed = true;
            notifyAll();
            ending = List.copyOf(threads);
        }
        int before;
        do {
            before = queued();
            long deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos();
            for (Thread thread : ending) {
                Threads.join(thread, Duration.ofNanos(deadline - System.nanoTime()));
            }
        } while (queued() < before);
    }

    private synchronized int queued() {
        return jobs.size();
    }
}
