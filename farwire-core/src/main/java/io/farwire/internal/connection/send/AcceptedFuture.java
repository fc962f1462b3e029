package io.farwire.internal.connection.send;

import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.loop.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of every send on a lane that was accepted at once. It is shared, so that those allocate nothing. Any thread may use it. */
final class AcceptedFuture extends LoopFuture<Void> {
    /** A chain of sends, each made when the last completes, would otherwise grow the stack until the lane was full. */
    private static final int MOST_STAGES_IN_A_ROW = 64;

    /** Threads may lose each other's counts, which does no harm. */
    private int stages;

    AcceptedFuture(EventLoop loop) {
        super(loop);
        complete(null);
    }

    /** Whether the next send may complete at once too, rather than later on the loop. */
    boolean allowsAnother() {
        if (stages < MOST_STAGES_IN_A_ROW) {
            return true;
        }
        stages = 0;
        return false;
    }

    /** Every method that chains a stage calls this before it runs the stage. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        stages++;
        return super.newIncompleteFuture();
    }

    @Override
    public void obtrudeValue(@Nullable Void value) {}

    @Override
    public void obtrudeException(Throwable failure) {
        throw new UnsupportedOperationException("This send has been accepted, and its future cannot be changed.");
    }
}
