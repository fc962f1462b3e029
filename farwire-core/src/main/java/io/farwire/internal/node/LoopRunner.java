package io.farwire.internal.node;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.log.Log;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;

/** The work of a thread of the node's own: it drives one loop until that has closed. */
final class LoopRunner implements Runnable {
    private static final ScopedValue<Boolean> RUNNING = ScopedValue.newInstance();

    private final NodeLoop nodeLoop;

    LoopRunner(NodeLoop nodeLoop) {
        this.nodeLoop = nodeLoop;
    }

    /** Whether the caller is such a thread, of any node. */
    static boolean isCurrent() {
        return RUNNING.isBound();
    }

    Thread newThread(Optional<ThreadFactory> factory, int number) {
        if (factory.isEmpty()) {
            Thread thread = Threads.daemon("farwire-loop-" + number, this);
            thread.setDaemon(false);
            return thread;
        }
        Thread thread = factory.get().newThread(this);
        if (thread == null || thread.isVirtual()) {
            throw new IllegalArgumentException(
                    "The thread factory must make platform threads, since a loop waits in native calls.");
        }
        return thread;
    }

    @Override
    public void run() {
        ScopedValue.where(RUNNING, true).run(this::drive);
    }

    private void drive() {
        while (!nodeLoop.closed().isDone()) {
            try {
                if (!nodeLoop.finishIfEmpty()) {
                    nodeLoop.eventLoop().poll(Deadlines.FOREVER_NANOS);
                }
            } catch (Throwable failure) {
                Log.error("A Farwire loop failed, and goes on.", failure);
            }
            // A handler may have set it, and it would turn every sleep into a spin.
            Thread.interrupted();
        }
    }
}
