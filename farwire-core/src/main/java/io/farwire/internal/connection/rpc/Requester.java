package io.farwire.internal.connection.rpc;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.connection.Session;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * This end's requests, and the end of the reply lane.
 *
 * <p>The peer answers every request exactly once, even a cancelled one, and an id stays taken until it has. So a late
 * reply can never be mistaken for another's, and the peer's limit on unanswered requests is exact.
 */
public final class Requester implements ReceiveLane.Sink, SendLane.Admission {

    private static final class Pending {
        /** Null once the application has been told how it ended. */
        @Nullable
        ReplyHandler handler;

        long context;
        long place;

        /** The plain messages ahead of it, which its answer confirms. */
        long messagesBefore;

        long bytesBefore;
    }

    private final Session session;
    private final Line line;
    private final Quota quota;
    private final WaitQueue.Resource slots;
    private final IdAllocator ids = new IdAllocator();
    private final List<Pending> pendings = new ArrayList<>();
    private final RequestTimeouts expiries;
    private boolean lastRequestSent;
    private volatile boolean peerIsLeaving;

    public Requester(Session session, Line line) {
        this.session = session;
        this.line = line;
        this.quota = new Quota(line.peer.maxRequests());
        this.slots = new WaitQueue.Resource() {
            @Override
            public boolean tryAcquire() {
                return quota.tryAcquire();
            }

            @Override
            public void release() {
                quota.release();
                line.wake();
            }
        };
        this.expiries = new RequestTimeouts(line, index -> abandon(index, timedOut()));
    }

    public static FarwireException timedOut() {
        return new FarwireException(Code.TIMED_OUT, "No reply came before the request's deadline.");
    }

    /** The peer's limit on unanswered requests, for a thread that waits its turn. */
    public WaitQueue.Resource quota() {
        return slots;
    }

    /** Any thread. */
    public SendResult request(MemorySegment body, Duration timeout, ReplyHandler handler, long context) {
        SendLane lane = session.messagesOut;
        long length = body.byteSize();
        long timeoutNanos = Deadlines.nanos(timeout);
        Objects.requireNonNull(handler);
        SendResult result = reserve(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        long id = IdAllocator.NONE;
        try {
            if (!lane.canWrite(Frames.REQUEST, length)) {
                Memory block = lane.items.block(length);
                if (block == null) {
                    slots.release();
                    return line.space.full(Writability.MEMORY);
                }
                return submit(
                        lane.items.copyOf(Frames.REQUEST, id, block, body, 0, length), timeoutNanos, handler, context);
            }
            id = register(timeoutNanos, handler, context);
            lane.write(Frames.REQUEST, id, body, 0, (int) length);
            return result;
        } catch (RuntimeException | OutOfMemoryError unsent) {
            if (id != IdAllocator.NONE) {
                settle(IdAllocator.index(id));
                ids.release(id);
            }
            slots.release();
            throw unsent;
        }
    }

    /** Any thread. */
    public SendResult request(Buffer body, Duration timeout, ReplyHandler handler, long context) {
        BufferHandle buffer = BufferHandle.of(body, line.pool);
        long timeoutNanos = Deadlines.nanos(timeout);
        Objects.requireNonNull(handler);
        SendResult result = reserve(buffer.length());
        if (result == SendResult.ACCEPTED) {
            result = submit(
                    session.messagesOut.items.sharing(Frames.REQUEST, IdAllocator.NONE, buffer),
                    timeoutNanos,
                    handler,
                    context);
        }
        if (result == SendResult.ACCEPTED) {
            buffer.close();
        }
        return result;
    }

    private SendResult reserve(long length) {
        SendResult result = peerIsLeaving ? SendResult.CLOSED : session.messagesOut.check(length);
        return result != SendResult.ACCEPTED || quota.tryAcquire() ? result : line.space.full(Writability.REQUESTS);
    }

    private SendResult submit(SendOperation item, long timeoutNanos, ReplyHandler handler, long context) {
        SendResult result = session.messagesOut.submit(item.awaiting(handler, context, timeoutNanos));
        if (result != SendResult.ACCEPTED) {
            slots.release();
        }
        return result;
    }

    /** Why a request was not accepted. Any thread. */
    public FarwireException refusal(SendResult result) {
        if (result == SendResult.CLOSED && peerIsLeaving) {
            return Failures.undelivered(Code.GOING_AWAY, "The peer is shutting down. Send the request elsewhere.");
        }
        if (result == SendResult.FULL && !quota.hasSpace()) {
            return Failures.undelivered(
                    Code.LIMIT,
                    quota.limit() + " requests are unanswered. Wait for some, or raise the peer's max-requests.");
        }
        return line.refusal(result);
    }

    @Override
    public boolean admit(SendOperation item) {
        ReplyHandler handler = item.replyHandler;
        if (handler == null) {
            return true;
        }
        if (lastRequestSent) {
            // Another thread's offer raced the peer's notice.
            quota.release();
            tell(handler, item.context, refusal(SendResult.CLOSED));
            return false;
        }
        item.id = register(item.timeoutNanos, handler, item.context);
        return true;
    }

    private long register(long timeoutNanos, ReplyHandler handler, long context) {
        long id = ids.take();
        while (pendings.size() < ids.capacity()) {
            pendings.add(new Pending());
        }
        Pending pending = pending(id);
        pending.handler = handler;
        pending.context = context;
        pending.place = session.messagesOut.nextPlace();
        pending.messagesBefore = session.confirmations.messagesSubmitted();
        pending.bytesBefore = session.confirmations.bytesSubmitted();
        expiries.start(IdAllocator.index(id), timeoutNanos);
        return id;
    }

    private Pending pending(long id) {
        return pendings.get(IdAllocator.index(id));
    }

    @SuppressWarnings("ReferenceEquality") // The handler is part of the request's name.
    public void cancel(ReplyHandler handler, long context) {
        session.messagesOut.admitHandedOver();
        for (int index = 0; index < pendings.size(); index++) {
            if (pendings.get(index).handler == handler && pendings.get(index).context == context) {
                abandon(index, new FarwireException(Code.CANCELLED, "The request was cancelled."));
                return;
            }
        }
    }

    private void abandon(int index, FarwireException why) {
        fail(index, why);
        session.messagesOut.mark(Frames.CANCEL, ids.at(index));
    }

    /** Returns who is to be told how the request ended, unless they have been. */
    private @Nullable ReplyHandler settle(int index) {
        Pending pending = pendings.get(index);
        ReplyHandler handler = pending.handler;
        pending.handler = null;
        expiries.stop(index);
        return handler;
    }

    private void fail(int index, FarwireException why) {
        tell(Objects.requireNonNull(settle(index)), pendings.get(index).context, why);
    }

    private void tell(ReplyHandler handler, long context, FarwireException why) {
        try {
            handler.onFailure(context, why);
        } catch (Throwable thrown) {
            line.callbackFailed(thrown);
        }
    }

    /** Replies are never held up: the application asked for them. */
    @Override
    public boolean isReady(int kind) {
        return true;
    }

    @Override
    public void deliver(int kind, long id, Payload reply) {
        Protocol.check(kind == Frames.REPLY || kind == Frames.ERROR, "a message in the lane for replies");
        Protocol.check(ids.isLive(id), "a reply to a request that does not exist");
        Pending answered = pending(id);
        long context = answered.context;
        session.confirmations.confirm(answered.messagesBefore, answered.bytesBefore);
        ReplyHandler handler = settle(IdAllocator.index(id));
        ids.release(id);
        quota.release();
        // Before the handler, which may make another request.
        session.requesters.offer();
        if (line.space.isWanted(Writability.REQUESTS)) {
            line.pumpSoon();
        }
        if (handler == null) {
            return;
        }
        if (kind == Frames.ERROR) {
            tell(handler, context, new FarwireException(Code.REMOTE_ERROR, WireText.decode(reply.segment())));
            return;
        }
        try {
            handler.onReply(context, reply);
        } catch (Throwable thrown) {
            line.callbackFailed(thrown);
        }
    }

    @Override
    public void onMarker(int kind, long id) {
        switch (kind) {
            case Frames.SYNC -> session.answerSync(Frames.REPLY_LANE, id);
            case Frames.END -> line.pumpSoon();
            default -> throw new ProtocolViolation("a marker of kind " + kind + " in the lane for replies");
        }
    }

    /** The peer is shutting down, and closes once it has answered everything ahead of this marker. */
    public void onGoingAway() {
        Protocol.check(!peerIsLeaving, "a second notice that it is going away");
        peerIsLeaving = true;
        session.messagesOut.mark(Frames.LAST_REQUEST, 0);
        lastRequestSent = true;
        session.requesters.close();
    }

    public boolean hasSpace() {
        return quota.hasSpace();
    }

    public long oldestNanos(long now) {
        return ids.oldestNanos(now);
    }

    public void end(FarwireException cause) {
        expiries.stopAll();
        for (int index = 0; index < pendings.size(); index++) {
            Pending pending = pendings.get(index);
            if (pending.handler != null) {
                fail(index, Failures.endedBy(cause, !session.messagesOut.hasDeparted(pending.place)));
            }
        }
    }
}
