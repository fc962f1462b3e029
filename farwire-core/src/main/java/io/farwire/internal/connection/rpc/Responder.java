package io.farwire.internal.connection.rpc;

import io.farwire.Buffer;
import io.farwire.SendResult;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;

/** The replies that this end owes. Any thread may give one; the loop lets the first for each request through. */
public final class Responder implements SendOperation.Admission {
    /** One slow reader's replies may take one part in so many of the memory budget. */
    static final int BUDGET_PARTS = 8;

    /** One try to queue a reply. */
    private interface Attempt {
        /** Returns false if the budget has no space, which it may do only if {@code mayWait}. */
        boolean queue(boolean mayWait);
    }

    /** The request whose callback is running. It was delivered because its reply would have space. */
    private long beingDelivered;

    private final SendLane lane;
    private final DirectCalls direct;
    private final SendOperations items;
    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final long peerMaxMessage;
    private final MemoryBudget budget;
    private final BooleanSupplier mayBlock;
    private final WaitQueue repliers;
    private final Runnable wake;
    private final OwedRequests owed;

    private boolean lastRequestSeen;

    public Responder(
            SendLane lane,
            SendOperations items,
            WaitQueue repliers,
            ConnectionScheduler scheduler,
            DirectCalls direct,
            MemoryPool pool,
            BooleanSupplier mayBlock,
            OwedRequests owed,
            long peerMaxMessage) {
        this.lane = lane;
        this.direct = direct;
        this.items = items;
        this.repliers = repliers;
        this.scheduler = scheduler;
        this.pool = pool;
        this.mayBlock = mayBlock;
        this.owed = owed;
        this.peerMaxMessage = peerMaxMessage;
        this.budget = pool.budget();
        this.wake = scheduler::wake;
    }

    /** A request has arrived. Returns false if nobody waits for it any more, so that its callback is not to run. */
    public boolean beginDelivery(long wireId, Payload payload) {
        OwedRequests.Entry request = owed.add(wireId);
        if (request == null) {
            lane.mark(Frames.DROPPED, wireId);
            return false;
        }
        payload.showAs(request);
        beingDelivered = request.id();
        return true;
    }

    public void endDelivery() {
        beingDelivered = IdAllocator.NONE;
    }

    boolean isOwed(long id) {
        return owed.find(id) != null;
    }

    private void settle(OwedRequests.Entry request) {
        owed.remove(request);
        if (owed.isEmpty() && lastRequestSeen) {
            scheduler.pumpSoon();
        }
    }

    @Override
    public boolean admit(SendOperation reply) {
        OwedRequests.Entry request = owed.find(reply.id);
        if (request != null) {
            reply.id = request.wireId();
            settle(request);
        }
        return request != null;
    }

    /** The peer has heard that this end is going away, and sends no more requests. */
    public void onLastRequest() {
        lastRequestSeen = true;
        scheduler.pumpSoon();
    }

    public boolean hasAnsweredLastRequest() {
        return lastRequestSeen && owed.isEmpty();
    }

    /** Queues a reply, which is dropped on the loop unless it is still owed. */
    SendResult submit(SendOperation reply) {
        reply.admission = this;
        return lane.submitIgnoringBound(reply);
    }

    /** While replies pile up, here or on the whole node, no further request is delivered. */
    public boolean isCongested() {
        return lane.isFull() || budget.awaitRepayment(wake);
    }

    /** Whether a reply that the application has given has yet to reach the lane. */
    public boolean isPreparing() {
        return !repliers.isEmpty();
    }

    public void reply(long id, MemorySegment body) {
        long length = body.byteSize();
        if (tryWrite(Frames.REPLY, id, body)
                || tryWriteDirectly(id, body)
                || check(id, length) != SendResult.ACCEPTED) {
            return;
        }
        if (items.isWithinShare(length) && hasSpace()) {
            queue(Frames.REPLY, id, body);
            return;
        }
        copyInOrder(id, new MemorySegment[] {body}, length);
    }

    public void reply(long id, MemorySegment[] parts) {
        long length = Segments.totalBytes(parts);
        if (check(id, length) != SendResult.ACCEPTED) {
            return;
        }
        if (items.isWithinShare(length) && hasSpace()) {
            submit(items.copyOf(Frames.REPLY, id, items.blockAnyway(length), parts));
        } else {
            copyInOrder(id, parts, length);
        }
    }

    private void copyInOrder(long id, MemorySegment[] parts, long length) {
        inOrder(id, length, mayWait -> {
            Memory block = mayWait ? items.block(length) : items.blockAnyway(length);
            if (block != null) {
                submit(items.copyOf(Frames.REPLY, id, block, parts));
            }
            return block != null;
        });
    }

    public void reply(long id, Buffer body) {
        try (BufferHandle buffer = BufferHandle.of(body, pool)) {
            if (check(id, buffer.length()) != SendResult.ACCEPTED) {
                return;
            }
            if (hasSpace()) {
                submit(items.sharing(Frames.REPLY, id, buffer));
                return;
            }
            inOrder(id, 0, _ -> {
                submit(items.sharing(Frames.REPLY, id, buffer));
                return true;
            });
        }
    }

    private boolean hasSpace() {
        return repliers.isEmpty() && !isBackedUp();
    }

    /** While the budget is short, a slow reader gets only the usual queue. */
    private boolean isBackedUp() {
        return lane.isFull() && (budget.isShort() || lane.queuedBytes() > budget.limit() / BUDGET_PARTS);
    }

    /**
     * Requests that are already with the application can no longer be held back, so their replies are. A thread that
     * may not wait gets its way until the whole budget is gone, and then the request fails instead.
     */
    private void inOrder(long id, long copiedBytes, Attempt attempt) {
        if (!scheduler.inLoop() && mayBlock.getAsBoolean() && await(attempt)) {
            return;
        }
        boolean overdraws = !items.isWithinShare(copiedBytes) && budget.isOverdrawnByReplies();
        boolean admitted = scheduler.inLoop() && id == beingDelivered;
        if (!admitted && budget.isExceeded() && (lane.isFull() || overdraws)) {
            replyError(id, "The peer had no memory for the reply. Take replies sooner, or raise its max-memory.");
        } else {
            attempt.queue(false);
        }
    }

    /** Returns false if the thread is interrupted. */
    private boolean await(Attempt attempt) {
        try {
            repliers.enter(Deadlines.FOREVER_NANOS);
            try {
                WaitQueue.Resource next = () -> !isBackedUp();
                while (repliers.take(next, Deadlines.FOREVER_NANOS) == WaitQueue.Outcome.TAKEN
                        && !attempt.queue(true)) {
                    next = () -> !items.awaitsBudget();
                }
                return true;
            } finally {
                repliers.leave();
                scheduler.wake();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    public void replyError(long id, String reason) {
        MemorySegment text = MemorySegment.ofArray(WireText.encode(reason));
        if (!tryWrite(Frames.ERROR, id, text) && lane.isAccepting()) {
            queue(Frames.ERROR, id, text);
        }
    }

    /** Returns the id by which the application should hear of it, or zero if the request is not with the application. */
    public long cancel(long wireId) {
        OwedRequests.Entry request = owed.cancel(wireId);
        if (request == null) {
            return IdAllocator.NONE;
        }
        replyError(request.id(), "");
        return request.id();
    }

    private boolean tryWrite(int kind, long id, MemorySegment body) {
        OwedRequests.Entry request = scheduler.inLoop() ? owed.find(id) : null;
        if (request == null || !lane.tryWrite(kind, request.wireId(), body, 0, body.byteSize())) {
            return false;
        }
        settle(request);
        return true;
    }

    private boolean tryWriteDirectly(long id, MemorySegment body) {
        if (!repliers.isEmpty() || !direct.tryEnter(body.byteSize())) {
            return false;
        }
        try {
            return tryWrite(Frames.REPLY, id, body);
        } finally {
            direct.exit();
        }
    }

    /** For a reply that lies within the connection's share of the budget. */
    private void queue(int kind, long id, MemorySegment body) {
        long length = body.byteSize();
        if (!lane.canWrite(kind, length)) {
            submit(items.copyOf(kind, id, items.blockAnyway(length), body, 0, length));
            return;
        }
        OwedRequests.Entry request = owed.find(id);
        if (request != null) {
            lane.write(kind, request.wireId(), body, 0, (int) length);
            settle(request);
        }
    }

    /** Whether a reply of this size can be sent. If it is too large, the request is answered with an error. */
    SendResult check(long id, long length) {
        SendResult result = lane.checkIgnoringBound(length);
        if (result == SendResult.TOO_LARGE) {
            replyError(
                    id,
                    "The reply of %d bytes exceeds the requester's max-message of %d."
                            .formatted(length, peerMaxMessage));
        }
        return result;
    }

    public void pump() {
        repliers.offer();
    }

    public void end() {
        owed.end();
        repliers.close();
        budget.stopAwaiting(wake);
    }
}
