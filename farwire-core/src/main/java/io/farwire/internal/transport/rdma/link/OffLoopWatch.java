package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Watches a descriptor that is too slow to read on a loop. It stays readable until a worker has, so meanwhile it is not watched. */
final class OffLoopWatch {
    private static final Duration RETRY_AFTER = Duration.ofMillis(10);

    private final EventLoop loop;
    private final int descriptor;
    private final Consumer<Runnable> reader;
    private final Runnable afterRead;
    private final Timer retry;
    private Poller.@Nullable Watch watch;
    private boolean closed;

    OffLoopWatch(EventLoop loop, int descriptor, Consumer<Runnable> reader) {
        this.loop = loop;
        this.descriptor = descriptor;
        this.reader = reader;
        afterRead = new CoalescingTask(loop, this::resume)::raise;
        retry = new Timer(loop, this::resume);
    }

    OffLoopWatch start() {
        watch = loop.watchShared(descriptor, this::onReadable);
        return this;
    }

    /** If there is no heap for the worker's job, the descriptor is still watched, and this comes again. */
    private void onReadable() {
        reader.accept(afterRead);
        pause();
    }

    private void resume() {
        try {
            if (!closed && watch == null) {
                start();
            }
        } catch (RuntimeException | OutOfMemoryError _) {
            // The kernel is short of something. The attempts that wait for an event have deadlines of their own.
            retry.start(RETRY_AFTER);
        }
    }

    private void pause() {
        if (watch != null) {
            watch.close();
            watch = null;
        }
    }

    void close() {
        closed = true;
        retry.cancel();
        pause();
    }
}
