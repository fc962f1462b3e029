package io.farwire.internal.connection.rma;

import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.memory.WaitingBytes;
import java.util.concurrent.CompletableFuture;

/**
 * A place under the limit on operations, for a WRITE that waits in a lane. It queues with the region's own futures, so
 * that neither kind starves the other.
 */
final class QueuedSlot extends WaitingOperations.Operation {

    private enum State {
        UNASKED,
        ASKED,
        HELD,
        /** The queue has closed or is full. */
        REFUSED,
        GIVEN_UP
    }

    private final Quota quota;
    private final WaitingOperations queue;
    private State state = State.UNASKED;

    QueuedSlot(Quota quota, WaitingOperations queue) {
        super(WaitingBytes.LEAST, queue.never());
        this.quota = quota;
        this.queue = queue;
    }

    /** Once this has returned true, the place is the caller's. */
    boolean tryTake() {
        if (state == State.UNASKED) {
            if (queue.isEmpty() && quota.tryAcquire()) {
                return true;
            }
            state = State.ASKED;
            queue.tryAdd(this, new CompletableFuture<>());
        }
        return state == State.HELD || (state == State.REFUSED && quota.tryAcquire());
    }

    void giveUp() {
        if (state == State.HELD) {
            quota.release();
        }
        state = State.GIVEN_UP;
    }

    @Override
    protected boolean tryAcquire() {
        return state == State.GIVEN_UP || quota.tryAcquire();
    }

    @Override
    protected void start() {
        state = state == State.ASKED ? State.HELD : state;
    }

    @Override
    protected void fail(FarwireException why) {
        state = state == State.ASKED ? State.REFUSED : state;
    }
}
