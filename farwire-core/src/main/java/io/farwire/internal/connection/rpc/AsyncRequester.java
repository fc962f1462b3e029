package io.farwire.internal.connection.rpc;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The requests whose futures wait for room, in place of their threads. Any thread may use it. */
public final class AsyncRequester {
    private final Requester requester;
    private final AsyncSender sender;
    private final ConnectionScheduler scheduler;

    public AsyncRequester(Requester requester, AsyncSender sender, ConnectionScheduler scheduler) {
        this.requester = requester;
        this.sender = sender;
        this.scheduler = scheduler;
    }

    public CompletableFuture<Message> request(MemorySegment body, Duration timeout) {
        FutureReply reply = new FutureReply(scheduler.newFuture());
        return hasRoomFor(body.byteSize()) && requester.request(body, timeout, reply, 0) == SendResult.ACCEPTED
                ? reply.cancelling(requester)
                : request(new MemorySegment[] {body}, timeout);
    }

    public CompletableFuture<Message> request(MemorySegment[] parts, Duration timeout) {
        Waiting request = new Waiting(timeout);
        sender.enqueue(Frames.REQUEST, parts, request.deadline, request.future, request);
        return request.future;
    }

    public CompletableFuture<Message> request(Buffer body, Duration timeout) {
        FutureReply reply = new FutureReply(scheduler.newFuture());
        if (hasRoomFor(0) && requester.request(body, timeout, reply, 0) == SendResult.ACCEPTED) {
            return reply.cancelling(requester);
        }
        Waiting request = new Waiting(timeout);
        sender.enqueue(Frames.REQUEST, body, request.deadline, request.future, request);
        return request.future;
    }

    private boolean hasRoomFor(long length) {
        return requester.hasSpace() && sender.hasRoomFor(length);
    }

    private final class Waiting implements AsyncSender.Purpose {
        final FutureReply reply = new FutureReply(scheduler.newFuture());
        final CompletableFuture<Message> future = reply.cancelling(requester);
        final long deadline;
        boolean reserved;

        Waiting(Duration timeout) {
            deadline = Deadlines.after(scheduler.nanoTime(), Deadlines.nanos(timeout));
        }

        @Override
        public boolean tryAcquire() {
            reserved = requester.quota().tryAcquire();
            return reserved || requester.isStopping();
        }

        @Override
        public boolean start(SendOperation item) {
            if (!reserved) {
                fail(requester.refusal(SendResult.CLOSED));
                return false;
            }
            if (future.isDone()) {
                requester.quota().release();
                return false;
            }
            requester.awaiting(item, reply, 0, deadline);
            return true;
        }

        @Override
        public void fail(FarwireException why) {
            // A peer that is going away is the better reason for a lane that takes no more.
            reply.onFailure(0, why.code() == FarwireException.Code.CLOSED ? requester.refusal(SendResult.CLOSED) : why);
        }
    }
}
