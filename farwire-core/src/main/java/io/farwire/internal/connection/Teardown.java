package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Ends a connection's parts in order. Somebody waits for each step, so none may be skipped because another threw. One
 * that runs out of memory is tried again, and so has to be able to go on from where it stopped.
 */
final class Teardown extends DeferredTask {
    private static final FailureLog NOT_ENDED =
            FailureLog.error("A part of a connection failed to end. The other parts go on.");

    private static final int MAX_RETRIES = 600;
    private static final Duration RETRY_AFTER = Duration.ofMillis(100);

    private final EventLoop loop;
    private final Timer retry;
    private final Runnable resume = this::resume;
    private List<Consumer<FarwireException>> steps = List.of();
    private @Nullable FarwireException why;
    private int next;
    private int retries;
    private boolean running;
    private boolean waiting;

    Teardown(EventLoop loop) {
        this.loop = loop;
        this.retry = new Timer(loop, this::run);
    }

    void plan(List<Consumer<FarwireException>> inOrder) {
        steps = inOrder;
    }

    /** Runs the steps at the end of this iteration. It allocates nothing. */
    void start(FarwireException cause) {
        why = cause;
        loop.defer(this);
    }

    /** For a step: the next one waits until {@code event} has run what it is given. */
    void await(Consumer<Runnable> event) {
        waiting = true;
        event.accept(resume);
    }

    private void resume() {
        waiting = false;
        if (!running) {
            run();
        }
    }

    @Override
    protected void run() {
        running = true;
        try {
            runSteps(Objects.requireNonNull(why));
        } finally {
            running = false;
        }
    }

    private void runSteps(FarwireException cause) {
        for (; next < steps.size() && !waiting; next++) {
            try {
                steps.get(next).accept(cause);
            } catch (RuntimeException | Error thrown) {
                waiting = false;
                if (thrown instanceof OutOfMemoryError && retries++ < MAX_RETRIES) {
                    retry.start(RETRY_AFTER);
                    return;
                }
                NOT_ENDED.report(thrown);
            }
        }
    }
}
