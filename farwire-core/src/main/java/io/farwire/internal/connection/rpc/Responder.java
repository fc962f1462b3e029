package io.farwire.internal.connection.rpc;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.connection.Session;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.BooleanSupplier;

/** The replies that this end owes. Any thread may give one; the loop lets the first for each request through. */
public final class Responder implements SendLane.Admission {
    private static final int BUDGET_PARTS = 8;

    /** One try to queue a reply. */
    private interface Attempt {
        /** Returns false if the budget has no room, which it may do only if {@code mayWait}. */
        boolean queue(boolean mayWait);
    }

    public final FileReplies files;

    /** The request whose callback is running. It was delivered because its reply would have room. */
    public long beingDelivered;

    private final Session session;
    private final Line line;
    private final MemoryBudget budget;
    private final BooleanSupplier mayBlock;
    private final WaitQueue repliers;
    private final Runnable wake;
    private final int maxRequests;

    /** By the index in each id. */
    private long[] owed = {};

    private int owedCount;

    public Responder(Session session, Line line, BooleanSupplier mayBlock) {
        this.session = session;
        this.line = line;
        this.budget = line.pool.budget();
        this.mayBlock = mayBlock;
        this.wake = line::wake;
        this.repliers = new WaitQueue(line.loop, wake);
        this.maxRequests = line.config.get(AllSettings.MAX_REQUESTS);
        this.files = new FileReplies(
                session, line, Math.min(line.config.get(AllSettings.MAX_RETAINED), budget.limit() / BUDGET_PARTS));
    }

    public void owe(long id) {
        int index = IdAllocator.index(id);
        Protocol.check(
                id != IdAllocator.NONE && index >= 0 && index < maxRequests, "more requests than max-requests allows");
        if (index >= owed.length) {
            owed = Arrays.copyOf(owed, Math.min(2 * index + 4, maxRequests));
        }
        Protocol.check(owed[index] == IdAllocator.NONE, "a request in the place of one that is unanswered");
        owed[index] = id;
        owedCount++;
    }

    boolean isOwed(long id) {
        int index = IdAllocator.index(id);
        return id != IdAllocator.NONE && index >= 0 && index < owed.length && owed[index] == id;
    }

    private boolean settle(long id) {
        if (!isOwed(id)) {
            return false;
        }
        owed[IdAllocator.index(id)] = IdAllocator.NONE;
        if (--owedCount == 0 && session.closing.isLeaving()) {
            line.pumpSoon();
        }
        return true;
    }

    @Override
    public boolean admit(SendOperation reply) {
        return settle(reply.id);
    }

    public boolean owesNothing() {
        return owedCount == 0;
    }

    /** While replies pile up, here or on the whole node, no further request is delivered. */
    public boolean isCongested() {
        return session.repliesOut.isFull() || files.isCongested() || budget.awaitRepayment(wake);
    }

    /** Whether a reply that the application has given has yet to reach the lane. */
    public boolean isPreparing() {
        return !files.isIdle() || !repliers.isEmpty();
    }

    public void reply(long id, MemorySegment body) {
        SendLane lane = session.repliesOut;
        long length = body.byteSize();
        if (tryWrite(Frames.REPLY, id, body) || check(id, length) != SendResult.ACCEPTED) {
            return;
        }
        if (lane.items.isWithinShare(length) && hasSpace()) {
            queue(Frames.REPLY, id, body);
            return;
        }
        inTurn(id, length, mayWait -> {
            Memory block = mayWait ? lane.items.block(length) : lane.items.blockAnyway(length);
            if (block != null) {
                lane.submitIgnoringBound(lane.items.copyOf(Frames.REPLY, id, block, body, 0, length));
            }
            return block != null;
        });
    }

    public void reply(long id, Buffer body) {
        SendLane lane = session.repliesOut;
        try (BufferHandle buffer = BufferHandle.of(body, line.pool)) {
            if (check(id, buffer.length()) != SendResult.ACCEPTED) {
                return;
            }
            if (hasSpace()) {
                lane.submitIgnoringBound(lane.items.sharing(Frames.REPLY, id, buffer));
                return;
            }
            inTurn(id, 0, _ -> {
                lane.submitIgnoringBound(lane.items.sharing(Frames.REPLY, id, buffer));
                return true;
            });
        }
    }

    private boolean hasSpace() {
        return repliers.isEmpty() && !isBackedUp();
    }

    /** One slow reader may have a part of the budget, and only the usual queue while that is short. */
    private boolean isBackedUp() {
        SendLane lane = session.repliesOut;
        return lane.isFull() && (budget.isShort() || lane.queuedBytes() > budget.limit() / BUDGET_PARTS);
    }

    /**
     * Requests that are already with the application can no longer be held back, so their replies are. A thread that
     * may not wait gets its way until the whole budget is gone, and then the request fails instead.
     */
    private void inTurn(long id, long copiedBytes, Attempt attempt) {
        SendLane lane = session.repliesOut;
        if (!line.loop.inLoop() && mayBlock.getAsBoolean() && await(attempt)) {
            return;
        }
        boolean overdraws = !lane.items.isWithinShare(copiedBytes) && budget.isOverdrawnByReplies();
        boolean admitted = line.loop.inLoop() && id == beingDelivered;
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
                    next = () -> !session.repliesOut.items.awaitsBudget();
                }
                return true;
            } finally {
                repliers.leave();
                line.wake();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    public void replyError(long id, String reason) {
        MemorySegment text = MemorySegment.ofArray(WireText.encode(reason));
        if (!tryWrite(Frames.ERROR, id, text) && session.repliesOut.isAccepting()) {
            queue(Frames.ERROR, id, text);
        }
    }

    /** Returns whether the request was still owed, so that the application should hear of it. */
    public boolean cancel(long id) {
        boolean wasOwed = isOwed(id);
        if (wasOwed) {
            replyError(id, "");
        }
        return wasOwed;
    }

    private boolean tryWrite(int kind, long id, MemorySegment body) {
        return line.loop.inLoop()
                && isOwed(id)
                && session.repliesOut.tryWrite(kind, id, body, 0, body.byteSize())
                && settle(id);
    }

    /** For a reply that lies within the connection's share of the budget. */
    private void queue(int kind, long id, MemorySegment body) {
        SendLane lane = session.repliesOut;
        long length = body.byteSize();
        if (!lane.canWrite(kind, length)) {
            lane.submitIgnoringBound(lane.items.copyOf(kind, id, lane.items.blockAnyway(length), body, 0, length));
        } else if (isOwed(id)) {
            lane.write(kind, id, body, 0, (int) length);
            settle(id);
        }
    }

    /** Whether a reply of this size can be sent. If it is too large, the request is answered with an error. */
    SendResult check(long id, long length) {
        SendResult result = session.repliesOut.checkIgnoringBound(length);
        if (result == SendResult.TOO_LARGE) {
            replyError(
                    id,
                    "The reply of %d bytes exceeds the requester's max-message of %d."
                            .formatted(length, line.peer.maxMessageBytes()));
        }
        return result;
    }

    public void pump() {
        files.pump();
        repliers.offer();
    }

    public void end(FarwireException cause) {
        repliers.close();
        budget.stopAwaiting(wake);
        files.end(cause);
    }
}
