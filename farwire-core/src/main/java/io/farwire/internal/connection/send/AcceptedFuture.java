package io.farwire.internal.connection.send;

import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.loop.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The future of every send on a lane that was accepted at once. It is shared, so that those allocate nothing. Any thread may use it. */
final class AcceptedFuture extends LoopFuture<Void> {
    /**
     * A chain of sends, each made when the last completes, would grow the stack until the lane was full. So after this many
     * stages, nested or not, one send completes later.
     */
    private static final int STAGES_PER_BREAK = 64;

    /** Threads may lose each other's counts, which does no harm. */
    private int stages;

    AcceptedFuture(EventLoop loop) {
        super(loop);
        complete(null);
    }

    /** Whether the next send may complete at once too, rather than later on the loop. */
    boolean allowsAnother() {
        if (stages < STAGES_PER_BREAK) {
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
