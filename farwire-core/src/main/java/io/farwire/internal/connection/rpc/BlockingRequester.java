package io.farwire.internal.connection.rpc;

import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;

/** The requests that wait for space, each behind the threads that came before it, and then for their reply. */
public final class BlockingRequester {

    /** The loop has its own timer, and knows better why a request has failed. So it gets to speak first. */
    private static final long GRACE_NANOS = 100_000_000;

    private final Requester requester;
    private final AsyncRequester futures;
    private final AsyncSender queue;
    private final BlockingSender sender;
    private final SendLane lane;
    private final WaitQueue waiters;
    private final EventLoop loop;
    private final DirectCalls direct;
    private final IntPredicate isOnlyReply;

    public BlockingRequester(
            Requester requester,
            AsyncRequester futures,
            AsyncSender queue,
            BlockingSender sender,
            SendLane lane,
            WaitQueue waiters,
            DirectCalls direct,
            EventLoop loop) {
        this.requester = requester;
        this.sender = sender;
        this.futures = futures;
        this.queue = queue;
        this.lane = lane;
        this.waiters = waiters;
        this.loop = loop;
        this.direct = direct;
        this.isOnlyReply = requester::isOnlyReply;
    }

    public Message request(MemorySegment body, Duration timeout) throws FarwireException, InterruptedException {
        sender.checkAllowed();
        long timeoutNanos = Deadlines.nanos(timeout);
        FutureReply reply = new BlockingReply();
        SendResult result = waiters.isEmpty() && !queue.hasWaiting() && sender.mayGoAtOnce(body.byteSize())
                ? requestAndPoll(body, timeout, reply)
                : SendResult.FULL;
        if (reply.isDone() && !Thread.currentThread().isInterrupted()) {
            return reply.result();
        }
        if (result == SendResult.FULL) {
            return request(new MemorySegment[] {body}, timeoutNanos);
        }
        // The loop times the request from its start. This is only the fallback, so a quick reply need not pay for the
        // clock.
        return await(loop, accepted(result, reply), sender.deadline(timeout));
    }

    private SendResult requestAndPoll(MemorySegment body, Duration timeout, FutureReply reply) {
        direct.shareCarrier();
        boolean hasEntered = direct.enterSoon(body.byteSize());
        boolean hasPolled;
        SendResult result;
        try {
            result = requester.offer(body, timeout, reply, 0);
            hasPolled =
                    hasEntered && result == SendResult.ACCEPTED && direct.poll(isOnlyReply, Deadlines.nanos(timeout));
        } finally {
            if (hasEntered) {
                direct.exit();
            }
        }
        if (result == SendResult.ACCEPTED && !hasPolled) {
            direct.awaitBriefly(reply::isDone, Deadlines.nanos(timeout));
        }
        return result;
    }

    public Message request(MemorySegment[] parts, Duration timeout) throws FarwireException, InterruptedException {
        sender.checkAllowed();
        return request(parts, Deadlines.nanos(timeout));
    }

    private Message request(MemorySegment[] parts, long timeoutNanos) throws FarwireException, InterruptedException {
        long deadline = Deadlines.after(loop.nanoTime(), timeoutNanos);
        if (queue.hasWaiting()) {
            return await(loop, futures.request(parts, Duration.ofNanos(timeoutNanos)), deadline);
        }
        FutureReply reply = new BlockingReply();
        return await(loop, accepted(requestInOrder(parts, deadline, reply), reply), deadline);
    }

    private CompletableFuture<Message> accepted(SendResult result, FutureReply reply) throws FarwireException {
        if (result != SendResult.ACCEPTED) {
            throw requester.refusal(result);
        }
        return reply.cancelling(requester);
    }

    /** Waits for a reply, and cancels the request if it gives up. */
    public static Message await(EventLoop loop, CompletableFuture<Message> future, long deadline)
            throws FarwireException, InterruptedException {
        try {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }

            // The loop may be stalled, or have nobody to poll it.
            if (!Waits.await(loop, deadline - loop.nanoTime() + GRACE_NANOS, future) && future.cancel(false)) {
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

    private SendResult requestInOrder(MemorySegment[] parts, long deadline, FutureReply reply)
            throws FarwireException, InterruptedException {
        SendResult result = lane.checkIgnoringBound(Segments.totalBytes(parts));
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        sender.enter(waiters, deadline);
        result = SendResult.CLOSED;
        WaitQueue.Resource quota = requester.quota();
        boolean reserved = false;
        try {
            reserved = sender.take(waiters, quota, deadline);
            if (reserved) {
                result = sender.copyInOrder(
                        Frames.REQUEST,
                        parts,
                        deadline,
                        item -> lane.submitIgnoringBound(requester.awaiting(item, reply, 0, deadline)));
            }
            return result;
        } finally {
            if (reserved && result != SendResult.ACCEPTED) {
                quota.release();
            }
            waiters.leave();
        }
    }
}
