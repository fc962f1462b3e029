package io.farwire.internal.connection.rma;

import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.WaitingBytes;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** Admits the application's operations on the peer's memory, within {@code max-operations}, and passes them to {@link RmaOperations}. */
public final class RmaSubmitter {
    private final RmaOperations operations;
    private final Quota quota;
    private final WaitingOperations futures;
    private final Writability writability;
    private final ConnectionScheduler scheduler;
    private final Duration revokeTimeout;

    public RmaSubmitter(
            RmaOperations operations,
            Quota quota,
            WaitingOperations futures,
            Writability writability,
            ConnectionScheduler scheduler,
            Duration revokeTimeout) {
        this.operations = operations;
        this.quota = quota;
        this.futures = futures;
        this.writability = writability;
        this.scheduler = scheduler;
        this.revokeTimeout = revokeTimeout;
    }

    /** An operation to fill in and submit. Any thread. */
    RmaOperation create() {
        return operations.create();
    }

    /** Offers one of the application's operations, and discards it if that fails. Any thread. */
    SendResult submit(RmaOperation operation) {
        SendResult result;
        if (!operations.isAccepting()) {
            result = SendResult.CLOSED;
        } else if (!futures.isEmpty() || !quota.tryAcquire()) {
            result = writability.full(Writability.OPERATIONS);
        } else {
            result = operations.enqueue(operation);
            if (result != SendResult.ACCEPTED) {
                quota.release();
            }
        }
        if (result != SendResult.ACCEPTED) {
            operations.discard(operation);
        }
        return result;
    }

    /** Starts an operation that has a future, now or in its turn. Any thread. */
    void submitInTurn(RmaOperation operation, Promise<?> promise) {
        if (futures.isEmpty() && quota.tryAcquire()) {
            if (operations.enqueue(operation) != SendResult.ACCEPTED) {
                quota.release();
                refuse(operation, promise, scheduler.refusedAsClosed());
            }
            return;
        }
        futures.tryAdd(
                new WaitingOperations.Operation(WaitingBytes.LEAST, futures.never()) {
                    @Override
                    protected boolean tryAcquire() {
                        return quota.tryAcquire();
                    }

                    @Override
                    protected void start() {
                        operations.append(operation);
                    }

                    @Override
                    protected void fail(FarwireException why) {
                        refuse(operation, promise, why);
                    }
                },
                promise.future());
    }

    private void refuse(RmaOperation operation, Promise<?> promise, FarwireException why) {
        operations.discard(operation);
        promise.fail(why);
    }

    /** Sends a message behind a WRITE. They wait in the message's lane, for room there and for the limit on operations. Any thread. */
    void submitAheadOf(
            RmaOperation write, Promise<?> promise, MemorySegment message, MessageSender sender, AsyncSender queue) {
        try {
            offerAheadOf(write, promise, message, sender, queue);
        } catch (RuntimeException | OutOfMemoryError uncopied) {
            operations.discard(write);
            throw uncopied;
        }
    }

    private void offerAheadOf(
            RmaOperation write, Promise<?> promise, MemorySegment message, MessageSender sender, AsyncSender queue) {
        if (queue.hasRoomFor(message.byteSize())
                && operations.isAccepting()
                && futures.isEmpty()
                && quota.tryAcquire()) {
            SendResult result = SendResult.CLOSED;
            try {
                result = sender.sendAfter(operations.asPrecondition(write), message);
            } finally {
                if (result != SendResult.ACCEPTED) {
                    quota.release();
                }
            }
            if (result == SendResult.ACCEPTED) {
                return;
            }
        }
        QueuedSlot slot = new QueuedSlot(quota, futures);
        queue.enqueue(
                Frames.MESSAGE,
                new MemorySegment[] {message},
                futures.never(),
                promise.future(),
                new AsyncSender.Purpose() {
                    @Override
                    public boolean tryAcquire() {
                        return slot.tryTake();
                    }

                    @Override
                    public boolean start(SendOperation item) {
                        item.precondition = operations.asPrecondition(write);
                        return true;
                    }

                    @Override
                    public void fail(FarwireException why) {
                        slot.giveUp();
                        refuse(write, promise, why);
                    }
                });
    }

    /** A guard for an operation that has a future. Any thread. */
    AccessGuard newGuard() {
        return new AccessGuard(guard -> scheduler.onLoop(() -> limitWait(guard)));
    }

    /** A request cannot be taken back from a card. If it does not end soon, only closing the queue pair stops it. */
    private void limitWait(AccessGuard guard) {
        Timer deadline = scheduler.timer(
                () -> scheduler.fail(
                        new FarwireException(
                                FarwireException.Code.TIMED_OUT,
                                "The card kept the buffers of a cancelled transfer for longer than revoke-timeout, so the connection was ended.")));
        deadline.startExcludingStalls(revokeTimeout);
        // The guard is entered and left only on this loop.
        guard.close(deadline::cancel);
    }

    /** Returns whether {@code onWritable} is due. */
    public boolean announceSpace() {
        return writability.announce(quota.hasSpace() && futures.isEmpty() ? Writability.OPERATIONS : 0);
    }

    int limit() {
        return quota.limit();
    }
}
