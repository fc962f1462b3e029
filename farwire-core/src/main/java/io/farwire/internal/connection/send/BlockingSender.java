package io.farwire.internal.connection.send;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.bulk.BorrowedPayload;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The sends that wait for space, each behind the threads that came before it. */
public final class BlockingSender {
    private static final long STALL_CHECK_NANOS = 100_000_000;

    private final MessageSender sender;
    private final SendOperations items;
    private final EventLoop loop;
    private final MemoryPool pool;
    private final BooleanSupplier peerWaitsForUs;
    private final SendLane lane;
    private final WaitQueue senders;
    private final BooleanSupplier mayBlock;
    private final AtomicLong lentBytes = new AtomicLong();

    /** @param peerWaitsForUs whether a message from the peer waits for memory, and nobody here is receiving */
    public BlockingSender(
            MessageSender sender,
            SendLane lane,
            SendOperations items,
            WaitQueue senders,
            EventLoop loop,
            MemoryPool pool,
            BooleanSupplier mayBlock,
            BooleanSupplier peerWaitsForUs) {
        this.sender = sender;
        this.lane = lane;
        this.items = items;
        this.senders = senders;
        this.loop = loop;
        this.pool = pool;
        this.mayBlock = mayBlock;
        this.peerWaitsForUs = peerWaitsForUs;
    }

    public boolean areAllowed() {
        return !loop.inLoop() && mayBlock.getAsBoolean();
    }

    public void checkAllowed() {
        if (!areAllowed()) {
            throw Failures.wouldStopLoop();
        }
    }

    public void send(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException {
        checkAllowed();
        long length = message.byteSize();
        SendResult result = mayGoAtOnce(length) ? sender.sendSoon(message) : SendResult.FULL;
        if (result == SendResult.FULL) {
            // A send with a deadline cannot deadlock, and has to be able to give up.
            boolean mayLend = Deadlines.nanos(timeout) == Deadlines.FOREVER_NANOS && Memory.isShared(message);
            result = mayLend
                    ? copyOrLend(message)
                    : copyInOrder(
                            Frames.MESSAGE,
                            new MemorySegment[] {message},
                            deadline(timeout),
                            lane::submitIgnoringBound);
        }
        check(result);
    }

    public void send(Buffer message, Duration timeout) throws FarwireException, InterruptedException {
        checkAllowed();
        SendResult result = senders.isEmpty() ? sender.send(message, null) : SendResult.FULL;
        if (result == SendResult.FULL) {
            BufferHandle buffer = BufferHandle.of(message, pool);
            result = inOrder(
                    buffer.length(),
                    deadline(timeout),
                    () -> lane.submitIgnoringBound(items.sharing(Frames.MESSAGE, IdAllocator.NONE, buffer)));
        }
        check(result);
        message.close();
    }

    private SendResult copyOrLend(MemorySegment message) throws FarwireException, InterruptedException {
        long length = message.byteSize();
        BorrowedPayload borrowed = new BorrowedPayload(message);
        SendResult result = inOrder(length, deadline(Deadlines.FOREVER), () -> {
            Memory block = items.spareBlock(length);
            if (block == null) {
                return lane.submitIgnoringBound(items.borrowing(borrowed));
            }
            borrowed.onComplete(0, null);
            return lane.submitIgnoringBound(items.copyOf(Frames.MESSAGE, IdAllocator.NONE, block, message, 0, length));
        });
        if (result == SendResult.ACCEPTED && !borrowed.sent().isDone()) {
            awaitSent(borrowed, length);
        }
        return result == SendResult.ACCEPTED && borrowed.sent().isCompletedExceptionally() ? SendResult.CLOSED : result;
    }

    private void awaitSent(BorrowedPayload borrowed, long length) {
        lentBytes.addAndGet(length);
        try {
            Memory block = null;
            for (long seen = 0; block == null; seen = borrowed.position()) {
                if (Waits.await(loop, STALL_CHECK_NANOS, borrowed.sent())) {
                    return;
                }
                block = borrowed.position() == seen ? blockForStalledSend(length) : null;
            }
            borrowed.recall(block);
        } catch (InterruptedException _) {
            // Part of it may have left, so the message stays accepted.
            Thread.currentThread().interrupt();
            borrowed.recall(items.blockAnyway(length));
        } finally {
            lentBytes.addAndGet(-length);
        }
    }

    /** If both ends send before they receive, each waits for the other. Only a copy lets one go on to receive. */
    private @Nullable Memory blockForStalledSend(long length) {
        return peerWaitsForUs.getAsBoolean() ? items.blockAnyway(length) : items.blockNow(length);
    }

    /** Whether a payload of this size needs no wait for other threads, or for the budget. */
    public boolean mayGoAtOnce(long length) {
        return senders.isEmpty() && items.isWithinShare(length);
    }

    /** Waits behind the other senders for space and memory, and then gives a copy of the payload to {@code queue}. */
    public SendResult copyInOrder(
            int kind, MemorySegment[] parts, long deadline, Function<SendOperation, SendResult> queue)
            throws FarwireException, InterruptedException {
        long length = Segments.totalBytes(parts);
        return inOrder(length, deadline, () -> {
            Memory block = items.block(length);
            return block == null ? SendResult.FULL : queue.apply(items.copyOf(kind, IdAllocator.NONE, block, parts));
        });
    }

    /** Queued bytes that lie in a blocked sender's own memory, and so take none of the budget. */
    public long lentBytes() {
        return lentBytes.get();
    }

    private SendResult inOrder(long length, long deadline, Supplier<SendResult> offer)
            throws FarwireException, InterruptedException {
        return inOrder(length, deadline, () -> !lane.isFull(), offer);
    }

    /** Makes the offer once there is room, and again whenever it answers that the budget has none. */
    SendResult inOrder(long length, long deadline, WaitQueue.Resource room, Supplier<SendResult> offer)
            throws FarwireException, InterruptedException {
        SendResult result = lane.checkIgnoringBound(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        enter(senders, deadline);
        try {
            result = take(senders, room, deadline) ? offer.get() : SendResult.CLOSED;
            while (result == SendResult.FULL) {
                result = take(senders, () -> !items.awaitsBudget(), deadline) ? offer.get() : SendResult.CLOSED;
            }
            return result;
        } finally {
            senders.leave();
        }
    }

    public void enter(WaitQueue queue, long deadline) throws FarwireException, InterruptedException {
        if (!queue.enter(left(deadline))) {
            throw noSpace();
        }
    }

    /** Returns false if the connection takes nothing more. */
    public boolean take(WaitQueue queue, WaitQueue.Resource resource, long deadline)
            throws FarwireException, InterruptedException {
        WaitQueue.Outcome outcome = queue.take(resource, left(deadline));
        if (outcome == WaitQueue.Outcome.TIMED_OUT) {
            throw noSpace();
        }
        return outcome == WaitQueue.Outcome.TAKEN;
    }

    FarwireException noSpace() {
        return Failures.undelivered(
                FarwireException.Code.TIMED_OUT,
                items.awaitsBudget()
                        ? "There was no room to send in time: the node is short of memory. Raise max-memory."
                        : "There was no room to send in time: the peer is not keeping up.");
    }

    private void check(SendResult result) throws FarwireException {
        if (result != SendResult.ACCEPTED) {
            throw lane.refusal(result);
        }
    }

    public long deadline(Duration timeout) {
        return Deadlines.after(loop.nanoTime(), Deadlines.nanos(timeout));
    }

    public long left(long deadline) {
        return deadline - loop.nanoTime();
    }
}
