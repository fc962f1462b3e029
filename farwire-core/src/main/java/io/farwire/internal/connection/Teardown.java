package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Ends a connection's parts in order. Somebody waits for each step, so none may be skipped because another threw. One
 * that runs out of memory is tried again, and so has to be able to go on from where it stopped.
 */
final class Teardown extends DeferredTask {
    private static final int MAX_RETRIES = 600;
    private static final Duration RETRY_AFTER = Duration.ofMillis(100);

    private final Line line;
    private final List<Consumer<FarwireException>> steps;
    private final Timer retry;
    private int next;
    private int retries;

    Teardown(Line line, List<Consumer<FarwireException>> steps) {
        this.line = line;
        this.steps = steps;
        this.retry = new Timer(line.loop, this::run);
    }

    @Override
    protected void run() {
        FarwireException cause = Objects.requireNonNull(line.cause());
        for (; next < steps.size(); next++) {
            try {
                steps.get(next).accept(cause);
            } catch (RuntimeException | Error thrown) {
                if (thrown instanceof OutOfMemoryError && retries++ < MAX_RETRIES) {
                    retry.start(RETRY_AFTER);
                    return;
                }
                Log.error("A part of a connection failed to end. The other parts go on.", thrown);
            }
        }
    }
}
