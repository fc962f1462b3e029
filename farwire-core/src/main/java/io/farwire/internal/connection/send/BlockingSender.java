package io.farwire.internal.connection.send;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.connection.Session;
import io.farwire.internal.connection.rpc.FutureReply;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.bulk.BorrowedPayload;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls that wait for room, each behind the threads that came before it. */
public final class BlockingSender {
    private static final long LOAN_CHECK_NANOS = 100_000_000;

    private final Session session;
    private final Line line;
    private final SendLane lane;
    private final WaitQueue senders;
    private final WaitQueue requesters;
    private final BooleanSupplier mayBlock;

    public BlockingSender(Session session, BooleanSupplier mayBlock) {
        this.session = session;
        this.line = session.line;
        this.lane = session.messagesOut;
        this.senders = session.senders;
        this.requesters = session.requesters;
        this.mayBlock = mayBlock;
    }

    public boolean areAllowed() {
        return !line.loop.inLoop() && mayBlock.getAsBoolean();
    }

    public void checkAllowed() {
        if (!areAllowed()) {
            throw Failures.wouldStopLoop();
        }
    }

    public void send(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException {
        checkAllowed();
        long length = message.byteSize();
        SendResult result = mayGoAtOnce(length) ? session.sender.send(message, 0, length) : SendResult.FULL;
        if (result == SendResult.FULL) {
            // A send with a deadline cannot deadlock, and has to be able to give up.
            boolean mayLend = Deadlines.nanos(timeout) == Deadlines.FOREVER_NANOS && Memory.isShared(message);
            result = mayLend
                    ? copyOrLend(message)
                    : inTurn(length, deadline(timeout), () -> copy(Frames.MESSAGE, message, lane::submitIgnoringBound));
        }
        check(result);
    }

    public void send(Buffer message, Duration timeout) throws FarwireException, InterruptedException {
        checkAllowed();
        SendResult result = senders.isEmpty() ? session.sender.send(message, null) : SendResult.FULL;
        if (result == SendResult.FULL) {
            BufferHandle buffer = BufferHandle.of(message, line.pool);
            result = inTurn(
                    buffer.length(),
                    deadline(timeout),
                    () -> lane.submitIgnoringBound(lane.items.sharing(Frames.MESSAGE, IdAllocator.NONE, buffer)));
        }
        check(result);
        message.close();
    }

    private SendResult copyOrLend(MemorySegment message) throws FarwireException, InterruptedException {
        long length = message.byteSize();
        BorrowedPayload loan = new BorrowedPayload(message);
        SendResult result = inTurn(length, deadline(Deadlines.FOREVER), () -> {
            Memory block = lane.items.spareBlock(length);
            if (block == null) {
                return lane.submitIgnoringBound(lane.items.borrowing(loan));
            }
            loan.onComplete(0, null);
            return lane.submitIgnoringBound(
                    lane.items.copyOf(Frames.MESSAGE, IdAllocator.NONE, block, message, 0, length));
        });
        if (result == SendResult.ACCEPTED && !loan.sent().isDone()) {
            awaitLoan(loan, length);
        }
        return result == SendResult.ACCEPTED && loan.sent().isCompletedExceptionally() ? SendResult.CLOSED : result;
    }

    private void awaitLoan(BorrowedPayload loan, long length) {
        session.lentBytes.addAndGet(length);
        try {
            Memory block = null;
            for (long seen = 0; block == null; seen = loan.position()) {
                if (Waits.await(line.loop, LOAN_CHECK_NANOS, loan.sent())) {
                    return;
                }
                block = loan.position() == seen ? blockForStalledLoan(length) : null;
            }
            loan.recall(block);
        } catch (InterruptedException _) {
            // Part of it may have left, so the message stays accepted.
            Thread.currentThread().interrupt();
            loan.recall(lane.items.blockAnyway(length));
        } finally {
            session.lentBytes.addAndGet(-length);
        }
    }

    /** If both ends send before they receive, each waits for the other. Only a copy lets one go on to receive. */
    private @Nullable Memory blockForStalledLoan(long length) {
        boolean peerWaitsForUs = session.messagesIn.awaitsBudget() && !session.callbacks.isWanted();
        return peerWaitsForUs ? lane.items.blockAnyway(length) : lane.items.blockNow(length);
    }

    public Message request(MemorySegment body, Duration timeout) throws FarwireException, InterruptedException {
        checkAllowed();
        long deadline = deadline(timeout);
        FutureReply reply = new FutureReply(line.loop);
        SendResult result = requesters.isEmpty() && mayGoAtOnce(body.byteSize())
                ? session.requests.request(body, timeout, reply, 0)
                : SendResult.FULL;
        if (result == SendResult.FULL) {
            result = requestInTurn(body, deadline, reply);
        }
        if (result != SendResult.ACCEPTED) {
            throw session.requests.refusal(result);
        }
        CompletableFuture<Message> future = reply.cancelling(session.connection);
        try {
            // The loop has a timer for it too, but may be stalled, or have nobody to poll it.
            if (!Waits.await(line.loop, left(deadline), future) && future.cancel(false)) {
                throw Requester.timedOut();
            }
            return Failures.await(future);
        } catch (InterruptedException interrupted) {
            if (!future.cancel(false) && !future.isCompletedExceptionally()) {
                future.resultNow().close();
            }
            throw interrupted;
        }
    }

    private SendResult requestInTurn(MemorySegment body, long deadline, FutureReply reply)
            throws FarwireException, InterruptedException {
        Requester requests = session.requests;
        SendResult result = lane.checkIgnoringBound(body.byteSize());
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        enter(requesters, deadline);
        result = SendResult.CLOSED;
        boolean reserved = false;
        try {
            reserved = take(requesters, requests.quota(), deadline);
            if (reserved) {
                Function<SendOperation, SendResult> queue =
                        item -> lane.submitIgnoringBound(item.awaiting(reply, 0, left(deadline)));
                result = inTurn(body.byteSize(), deadline, () -> copy(Frames.REQUEST, body, queue));
            }
            return result;
        } finally {
            if (reserved && result != SendResult.ACCEPTED) {
                requests.quota().release();
            }
            requesters.leave();
        }
    }

    private boolean mayGoAtOnce(long length) {
        return senders.isEmpty() && lane.items.isWithinShare(length);
    }

    private SendResult copy(int kind, MemorySegment body, Function<SendOperation, SendResult> queue) {
        Memory block = lane.items.block(body.byteSize());
        return block == null
                ? SendResult.FULL
                : queue.apply(lane.items.copyOf(kind, IdAllocator.NONE, block, body, 0, body.byteSize()));
    }

    /** Makes the offer once the queue has room, and again whenever it answers that the budget has none. */
    private SendResult inTurn(long length, long deadline, Supplier<SendResult> offer)
            throws FarwireException, InterruptedException {
        SendResult result = lane.checkIgnoringBound(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        enter(senders, deadline);
        try {
            result = take(senders, () -> !lane.isFull(), deadline) ? offer.get() : SendResult.CLOSED;
            while (result == SendResult.FULL) {
                result = take(senders, () -> !lane.items.awaitsBudget(), deadline) ? offer.get() : SendResult.CLOSED;
            }
            return result;
        } finally {
            senders.leave();
        }
    }

    private void enter(WaitQueue queue, long deadline) throws FarwireException, InterruptedException {
        if (!queue.enter(left(deadline))) {
            throw noSpace();
        }
    }

    /** Returns false if the connection takes nothing more. */
    private boolean take(WaitQueue queue, WaitQueue.Resource resource, long deadline)
            throws FarwireException, InterruptedException {
        WaitQueue.Outcome outcome = queue.take(resource, left(deadline));
        if (outcome == WaitQueue.Outcome.TIMED_OUT) {
            throw noSpace();
        }
        return outcome == WaitQueue.Outcome.TAKEN;
    }

    private FarwireException noSpace() {
        return Failures.undelivered(
                FarwireException.Code.TIMED_OUT,
                lane.items.awaitsBudget()
                        ? "There was no room to send in time: the node is short of memory. Raise max-memory."
                        : "There was no room to send in time: the peer is not keeping up.");
    }

    private void check(SendResult result) throws FarwireException {
        if (result != SendResult.ACCEPTED) {
            throw line.refusal(result);
        }
    }

    private long deadline(Duration timeout) {
        return Deadlines.after(line.loop.nanoTime(), Deadlines.nanos(timeout));
    }

    private long left(long deadline) {
        return deadline - line.loop.nanoTime();
    }
}
