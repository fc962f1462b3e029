package io.farwire.internal.connection.rpc;

import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The requests that wait for space, each behind the threads that came before it, and then for their reply. */
public final class BlockingRequester {

    private final Requester requester;
    private final BlockingSender sender;
    private final SendLane lane;
    private final WaitQueue waiters;
    private final EventLoop loop;

    public BlockingRequester(
            Requester requester, BlockingSender sender, SendLane lane, WaitQueue waiters, EventLoop loop) {
        this.requester = requester;
        this.sender = sender;
        this.lane = lane;
        this.waiters = waiters;
        this.loop = loop;
    }

    public Message request(MemorySegment body, Duration timeout) throws FarwireException, InterruptedException {
        sender.checkAllowed();
        long deadline = sender.deadline(timeout);
        FutureReply reply = new FutureReply(new LoopFuture<>(loop));
        SendResult result = waiters.isEmpty() && sender.mayGoAtOnce(body.byteSize())
                ? requester.request(body, timeout, reply, 0)
                : SendResult.FULL;
        if (result == SendResult.FULL) {
            result = requestInOrder(body, deadline, reply);
        }
        if (result != SendResult.ACCEPTED) {
            throw requester.refusal(result);
        }
        CompletableFuture<Message> future = reply.cancelling(requester);
        try {
            // The loop has a timer for it too, but may be stalled, or have nobody to poll it.
            if (!Waits.await(loop, sender.left(deadline), future) && future.cancel(false)) {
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

    private SendResult requestInOrder(MemorySegment body, long deadline, FutureReply reply)
            throws FarwireException, InterruptedException {
        SendResult result = lane.checkIgnoringBound(body.byteSize());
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
                        body,
                        deadline,
                        item -> lane.submitIgnoringBound(requester.awaiting(item, reply, 0, sender.left(deadline))));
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
