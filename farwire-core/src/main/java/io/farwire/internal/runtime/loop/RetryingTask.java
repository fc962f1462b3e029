package io.farwire.internal.runtime.loop;

/**
 * The last step of an attempt to connect, which frees it and tells its owner. It is made with the attempt, so that
 * ending needs no heap to start with, and it runs again for as long as the heap runs out under it.
 */
public final class RetryingTask extends DeferredTask {
    private static final long RETRY_NANOS = 10_000_000;

    private final EventLoop loop;
    private final Runnable action;
    private final Timer retry;

    /** @param action must be safe to repeat after it has thrown */
    public RetryingTask(EventLoop loop, Runnable action) {
        this.loop = loop;
        this.action = action;
        this.retry = new Timer(loop, this::run);
    }

    /** Runs it at the end of the iteration, outside the callback of any link. */
    public void schedule() {
        loop.defer(this);
    }

    @Override
    public void run() {
        try {
            action.run();
        } catch (OutOfMemoryError _) {
            retry.start(RETRY_NANOS);
        }
    }
}
