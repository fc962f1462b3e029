package io.farwire.internal.runtime.loop;

import io.farwire.SendResult;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** The tasks that other threads hand to a loop, and the flag by which they know to wake it. */
final class TaskQueue {
    private static final int PER_ITERATION = 256;

    private final MpscQueue<Task> queue = new MpscQueue<>();
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Poller poller;

    TaskQueue(Poller poller) {
        this.poller = poller;
    }

    /** Any thread. */
    SendResult offer(Task task, long limit) {
        SendResult result = queue.offer(task, 1, limit);
        if (asleep.get() && asleep.compareAndSet(true, false)) {
            poller.wakeup();
        }
        return result;
    }

    /** Any thread. */
    void offerQuietly(Task task) {
        var _ = queue.offer(task, 1, Long.MAX_VALUE);
    }

    /** Any thread. */
    boolean isAwake() {
        return !asleep.get();
    }

    boolean isEmpty() {
        return queue.isEmpty();
    }

    /** Announces a sleep, then looks: a producer either sees the flag, or its task is seen here. */
    boolean maySleep() {
        asleep.set(true);
        return queue.isEmpty();
    }

    void awake() {
        asleep.set(false);
    }

    /** Runs one iteration's share, and returns how many that was. */
    int run() {
        int done = 0;
        for (Task task; done < PER_ITERATION && (task = queue.poll()) != null; done++) {
            run(task);
        }
        return done;
    }

    /** Refuses new tasks, and runs every one that was accepted. */
    void close() {
        queue.close();
        runAll();
    }

    /** Only those that are there now: producers that keep pace with the loop must not hold it. */
    void runAll() {
        for (long left = queue.weight(); left > 0; left--) {
            run(Objects.requireNonNull(queue.take()));
        }
    }

    /** Any thread. */
    boolean isClosed() {
        return queue.isClosed();
    }

    private static void run(Task task) {
        try {
            task.run();
        } catch (Throwable failure) {
            EventLoop.report(failure);
        }
    }
}
