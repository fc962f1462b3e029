package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RunOnce;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;

/** Has a worker take back the memory that a closed link's card could reach, and tells the loop when that is done. */
final class LinkRelease {
    /** Every worker may be stuck in another call, and a failover or a close must not wait for those. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private final RdmaLoopContext context;
    private final Timer deadline;
    private final Runnable work;
    private final CoalescingTask finishing;
    private final ArrayDeque<Runnable> waiters = new ArrayDeque<>(1);
    private volatile boolean begun;
    private boolean finished;

    LinkRelease(EventLoop loop, Runnable work) {
        context = RdmaLoopContext.of(loop);
        this.work = new RunOnce(() -> {
            begun = true;
            work.run();
        });
        deadline = new Timer(loop, this::takeOver);
        finishing = new CoalescingTask(loop, this::finish);
    }

    void start(Executor workers) {
        context.releasing().add(this);
        deadline.start(LONGEST_WAIT);
        workers.execute(() -> {
            try {
                work.run();
            } finally {
                finishing.raise();
            }
        });
    }

    void whenFinished(Runnable then) {
        if (finished) {
            then.run();
        } else {
            waiters.add(then);
        }
    }

    /** A worker that has begun may be kept long by the driver, and the loop's other connections must not wait with it. */
    private void takeOver() {
        if (!begun) {
            finish();
        }
    }

    /** A loop that is closing does not wait for a worker to get round to it. */
    void finish() {
        deadline.cancel();
        work.run();
        finished = true;
        context.releasing().remove(this);
        for (Runnable waiter; (waiter = waiters.poll()) != null; ) {
            waiter.run();
        }
    }
}
