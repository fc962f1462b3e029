package io.farwire.internal.runtime.loop;

import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.spi.IoLoop;
import java.util.concurrent.atomic.AtomicBoolean;

/** A reusable task that any thread can raise. Raises coalesce, so signals cannot overfill a loop's queue. */
public final class CoalescingTask extends Task implements IoLoop.Signal {
    private final EventLoop loop;
    private final AtomicBoolean raised = new AtomicBoolean();

    public CoalescingTask(EventLoop loop, Runnable action) {
        super(action);
        this.loop = loop;
    }

    /**
     * The action will start after this call, unless the loop has closed. A raise that coalesces only reads, so what the
     * action is to see must have been written to a volatile or an atomic, or offered to a {@link MpscQueue}.
     */
    @Override
    public void raise() {
        if (isFirstRaise()) {
            loop.tasks().offer(this, Long.MAX_VALUE);
        }
    }

    @Override
    public boolean raiseQuietly() {
        if (isFirstRaise()) {
            loop.tasks().offerQuietly(this);
        }
        return loop.tasks().isAwake();
    }

    private boolean isFirstRaise() {
        return !raised.get() && raised.compareAndSet(false, true);
    }

    @Override
    void run() {
        raised.set(false);
        super.run();
    }
}
