package io.farwire.internal.connection.rpc;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.Precondition;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.LatencySampler;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.RequestIds;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One lane's requests, and the end of the lane that brings their replies.
 *
 * <p>The peer answers every request exactly once, even a cancelled one, and an id stays taken until it has. So a late
 * reply can never be mistaken for another's, and the peer's limit on unanswered requests is exact.
 */
public final class Requester implements ReceiveLane.Sink, SendOperation.Admission {
    /** A timeout this long can afford to end a little late. */
    private static final long LONG_TIMEOUT_NANOS = 20 * BatchClock.ERROR_NANOS;

    private static final class Pending {
        /** Null once the application has been told how it ended. */
        @Nullable
        ReplyHandler handler;

        long context;
        long wireId;
        long place;
        long startedAt;
        int latencyWeight;

        /** The plain messages ahead of it, which its answer confirms. */
        long messagesBefore;

        long bytesBefore;
    }

    private final SendLane lane;
    private final DirectCalls direct;
    private final SendOperations items;
    private final Confirmations.Tally confirmations;
    private final RequestClock clock;
    private final ControlFrameWriter control;
    private final int laneNumber;
    private final WaitQueue waiters;
    private final Writability writability;
    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final Quota quota;
    private final WaitQueue.Resource slots;
    private final IdAllocator ids = new IdAllocator();
    private final List<Pending> pendings = new ArrayList<>();
    private final RequestTimeouts timeouts;
    private final LatencySampler latency;
    private boolean lastRequestSent;
    private boolean closing;
    private volatile boolean peerIsLeaving;

    public Requester(
            int laneNumber,
            SendLane lane,
            SendOperations items,
            Confirmations.Tally confirmations,
            RequestClock clock,
            ControlFrameWriter control,
            WaitQueue waiters,
            Writability writability,
            ConnectionScheduler scheduler,
            DirectCalls direct,
            MemoryPool pool,
            int peerMaxRequests) {
        this.lane = lane;
        this.direct = direct;
        this.items = items;
        this.confirmations = confirmations;
        this.laneNumber = laneNumber;
        this.clock = clock;
        this.latency = clock.latency();
        this.control = control;
        this.waiters = waiters;
        this.writability = writability;
        this.scheduler = scheduler;
        this.pool = pool;
        this.quota = new Quota(peerMaxRequests);
        this.slots = new WaitQueue.Resource() {
            @Override
            public boolean tryAcquire() {
                return quota.tryAcquire();
            }

            @Override
            public void release() {
                quota.release();
                scheduler.wake();
            }
        };
        this.timeouts = new RequestTimeouts(scheduler, index -> abandon(index, timedOut()));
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
        if (!direct.tryEnter(body.byteSize())) {
            return offer(body, timeout, handler, context);
        }
        try {
            return offer(body, timeout, handler, context);
        } finally {
            direct.exit();
        }
    }

    /** As {@link #request(MemorySegment, Duration, ReplyHandler, long)}, for a caller that has tried to enter the loop already. */
    SendResult offer(MemorySegment body, Duration timeout, ReplyHandler handler, long context) {
        long length = body.byteSize();
        long timeoutNanos = Deadlines.nanos(timeout);
        Objects.requireNonNull(handler);
        SendResult result = reserve(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        long id = IdAllocator.NONE;
        try {
            if (!lane.canWrite(Frames.REQUEST, length) || clock.check() != Precondition.Status.MET) {
                Memory block = items.block(length);
                if (block == null) {
                    slots.release();
                    return writability.full(Writability.MEMORY);
                }
                return submit(items.copyOf(Frames.REQUEST, id, block, body, 0, length), timeoutNanos, handler, context);
            }
            id = registerFromNow(timeoutNanos, handler, context);
            lane.write(Frames.REQUEST, pending(id).wireId, body, 0, (int) length);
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
        BufferHandle buffer = BufferHandle.of(body, pool);
        long timeoutNanos = Deadlines.nanos(timeout);
        Objects.requireNonNull(handler);
        SendResult result = reserve(buffer.length());
        if (result == SendResult.ACCEPTED) {
            result = submit(items.sharing(Frames.REQUEST, IdAllocator.NONE, buffer), timeoutNanos, handler, context);
        }
        if (result == SendResult.ACCEPTED) {
            buffer.close();
        }
        return result;
    }

    private SendResult reserve(long length) {
        SendResult result = peerIsLeaving ? SendResult.CLOSED : lane.check(length);
        return result != SendResult.ACCEPTED || quota.tryAcquire() ? result : writability.full(Writability.REQUESTS);
    }

    private SendResult submit(SendOperation item, long timeoutNanos, ReplyHandler handler, long context) {
        SendResult result =
                lane.submit(awaiting(item, handler, context, Deadlines.after(scheduler.nanoTime(), timeoutNanos)));
        if (result != SendResult.ACCEPTED) {
            slots.release();
        }
        return result;
    }

    /** Makes an item a request, which gets its id when the loop admits it. Any thread. */
    SendOperation awaiting(SendOperation item, ReplyHandler handler, long context, long deadline) {
        item.admission = this;
        item.precondition = clock;
        item.attachment = handler;
        item.context = context;
        item.deadline = deadline;
        return item;
    }

    /** Why a request was not accepted. Any thread. */
    public FarwireException refusal(SendResult result) {
        if (result == SendResult.CLOSED && peerIsLeaving) {
            return Failures.undelivered(Code.GOING_AWAY, "The peer is shutting down. Send the request elsewhere.");
        }

        return lane.refusal(result);
    }

    @Override
    public boolean admit(SendOperation item) {
        ReplyHandler handler = (ReplyHandler) Objects.requireNonNull(item.attachment);
        if (lastRequestSent) {
            // Another thread's offer raced the peer's notice.
            quota.release();
            tell(handler, item.context, refusal(SendResult.CLOSED));
            return false;
        }
        item.id = pending(register(item.deadline, scheduler.nanoTime(), handler, item.context)).wireId;
        return true;
    }

    /** In a burst the time is known only roughly, so the deadline is set to be late rather than early. */
    private long registerFromNow(long timeoutNanos, ReplyHandler handler, long context) {
        boolean isRough = timeoutNanos >= LONG_TIMEOUT_NANOS && scheduler.isFlushDue() && !latency.timesNext();
        long now = isRough ? clock.batch().recent() : clock.batch().exact();
        long nanos = isRough ? timeoutNanos + BatchClock.ERROR_NANOS : timeoutNanos;
        return register(Deadlines.after(now, nanos), now, handler, context);
    }

    private long register(long deadline, long now, ReplyHandler handler, long context) {
        long id = ids.take();
        while (pendings.size() < ids.capacity()) {
            pendings.add(new Pending());
        }
        Pending pending = pending(id);
        pending.handler = handler;
        pending.context = context;
        pending.wireId = RequestIds.next(pending.wireId, IdAllocator.index(id), deadline, now);
        pending.place = lane.nextPlace();
        pending.startedAt = now;
        pending.latencyWeight = latency.start(now);
        pending.messagesBefore = confirmations.messagesSubmitted();
        pending.bytesBefore = confirmations.bytesSubmitted();
        timeouts.start(IdAllocator.index(id), deadline, now);
        return id;
    }

    private Pending pending(long id) {
        return pendings.get(IdAllocator.index(id));
    }

    /** Any thread. */
    public void cancel(ReplyHandler handler, long context) {
        scheduler.onLoop(() -> cancelOnLoop(handler, context));
    }

    @SuppressWarnings("ReferenceEquality") // The handler is part of the request's name.
    private void cancelOnLoop(ReplyHandler handler, long context) {
        lane.admitHandedOver();
        for (int index = 0; index < pendings.size(); index++) {
            if (pendings.get(index).handler == handler && pendings.get(index).context == context) {
                abandon(index, new FarwireException(Code.CANCELLED, "The request was cancelled."));
                return;
            }
        }
    }

    private void abandon(int index, FarwireException why) {
        control.begin(Frames.tag(Frames.CANCEL, Frames.messageLane(laneNumber), 0))
                .word(pendings.get(index).wireId)
                .send();
        fail(index, why);
    }

    /** Returns who is to be told how the request ended, unless they have been. */
    private @Nullable ReplyHandler settle(int index) {
        Pending pending = pendings.get(index);
        ReplyHandler handler = pending.handler;
        pending.handler = null;
        latency.stop(pending.startedAt, handler == null ? 0 : pending.latencyWeight);
        timeouts.stop(index);
        return handler;
    }

    private void fail(int index, FarwireException why) {
        tell(Objects.requireNonNull(settle(index)), pendings.get(index).context, why);
    }

    private void tell(ReplyHandler handler, long context, FarwireException why) {
        try {
            handler.onFailure(context, why);
        } catch (Throwable thrown) {
            scheduler.callbackFailed(thrown);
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
        Pending answered = answered(id);
        long context = answered.context;
        ReplyHandler handler = release(answered);
        if (handler == null) {
            return;
        }
        if (kind == Frames.ERROR) {
            tell(handler, context, new FarwireException(Code.REMOTE_ERROR, WireText.decode(reply.segment())));
            return;
        }
        if (!(handler instanceof BlockingReply)) {
            scheduler.keepSpinning();
        }
        try {
            handler.onReply(context, reply);
        } catch (Throwable thrown) {
            scheduler.callbackFailed(thrown);
        }
    }

    /** The peer has not delivered a request, since it had been cancelled or its time was up. */
    public void onDropped(long wireId) {
        Pending answered = answered(wireId);
        long context = answered.context;
        ReplyHandler handler = release(answered);
        if (handler != null) {
            tell(
                    handler,
                    context,
                    Failures.undelivered(
                            Code.TIMED_OUT, "The request's deadline passed before the peer could take it."));
        }
    }

    private Pending answered(long wireId) {
        int index = RequestIds.index(wireId);
        Protocol.check(
                index < pendings.size() && ids.at(index) != IdAllocator.NONE && pendings.get(index).wireId == wireId,
                "a reply to a request that does not exist");
        return pendings.get(index);
    }

    private @Nullable ReplyHandler release(Pending answered) {
        int index = RequestIds.index(answered.wireId);
        confirmations.confirm(answered.messagesBefore, answered.bytesBefore);
        ReplyHandler handler = settle(index);
        ids.release(ids.at(index));
        boolean wasFull = !quota.hasSpace();
        quota.release();
        // Before the handler, which may make another request.
        waiters.offer();
        if (wasFull || writability.isWanted(Writability.REQUESTS)) {
            scheduler.pumpSoon();
        }
        return handler;
    }

    /** A close does not wait for answers, and so not for the room that they would make either. */
    public void onClosing() {
        closing = true;
    }

    /** Whether a request that waits for the peer's limit has to give up. */
    boolean isStopping() {
        return closing || peerIsLeaving;
    }

    /** The peer is shutting down, and closes once it has answered everything ahead of this marker. */
    public void onGoingAway(int lanes) {
        refuseRequests();
        lane.mark(Frames.LAST_REQUEST, lanes);
        lastRequestSent = true;
    }

    /** The peer is shutting down, and will answer no later request. Any thread. */
    public void refuseRequests() {
        peerIsLeaving = true;
        waiters.close();
    }

    /** Any thread. */
    public boolean hasSpace() {
        return quota.hasSpace();
    }

    /** Any thread. */
    public int unanswered() {
        return quota.used();
    }

    /**
     * Whether a frame is a small reply in this lane, and can only be for the one request that is out. A blocking caller asks while
     * its own request is out, so delivering that frame runs no callback of the application's.
     */
    boolean isOnlyReply(int tag) {
        return tag == Frames.tag(Frames.WHOLE, Frames.replyLane(laneNumber), Frames.REPLY) && ids.size() == 1;
    }

    public long oldestNanos(long now) {
        return ids.oldestNanos(now);
    }

    public void end(FarwireException cause) {
        timeouts.stopAll();
        for (int index = 0; index < pendings.size(); index++) {
            Pending pending = pendings.get(index);
            if (pending.handler != null) {
                fail(index, Failures.endedBy(cause, !lane.hasDeparted(pending.place)));
            }
        }
    }
}
