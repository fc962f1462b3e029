package io.farwire.internal.lane;

import io.farwire.internal.lane.bulk.BorrowedPayload;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.BudgetClaim;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes the items of one lane, and finds memory for their copies within the node's budget. Any thread may use it. */
public final class SendOperations {
    /** How long memory is kept for a sender that was told of it, before the next in the queue gets it. */
    private static final Duration GRANT_KEPT = Duration.ofMillis(250);

    private final MemoryPool pool;
    private final ObjectPool<SendOperation> spares;
    private final BudgetClaim claim;
    private final Timer grantExpiry;
    private final int share;

    public SendOperations(
            Use use, MemoryPool pool, ObjectPool<SendOperation> spares, ConnectionScheduler scheduler, int window) {
        this.pool = pool;
        this.spares = spares;
        this.share = Math.max(window, MemoryBudget.LEAST_SHARE_BYTES);
        this.claim = new BudgetClaim(pool, use, scheduler::wake);
        this.grantExpiry = scheduler.timer(claim::forfeit);
    }

    /** Whether a copy of this size lies within the connection's own share, and so never waits for the budget. */
    public boolean isWithinShare(long length) {
        return length <= share;
    }

    /** A block for a copy, or null if the budget has no space. Then the connection is pumped once it has. */
    public @Nullable Memory block(long length) {
        return isWithinShare(length) ? pool.take(length) : claim.take(length, true);
    }

    /** As {@link #block}, for a caller that has another way and will not wait. */
    public @Nullable Memory spareBlock(long length) {
        return isWithinShare(length) ? pool.take(length) : claim.takeIfSpare(length);
    }

    /** As {@link #spareBlock}, but it overdraws the budget if no other message does. */
    public @Nullable Memory blockNow(long length) {
        Memory block = block(length);
        if (block == null) {
            claim.withdraw();
        }
        return block;
    }

    /** As {@link #block}, for a caller that can neither wait nor give up. */
    public Memory blockAnyway(long length) {
        return isWithinShare(length) ? pool.take(length) : claim.takeAnyway(length);
    }

    /** Whether {@link #block} has answered null, and would again. */
    public boolean awaitsBudget() {
        return claim.isWaiting();
    }

    /** An empty item, to fill and {@linkplain SendLane#submit submit}. */
    public SendOperation create(int kind, long id) {
        SendOperation item = spares.take();

        item.kind = kind;
        item.id = id;
        item.copied = false;
        return item;
    }

    /** An item that takes over a block, into which the caller copies the payload. */
    public SendOperation inBlock(int kind, long id, Memory block, long length) {
        SendOperation item = create(kind, id);
        item.parts.add(block, block.offset(), length);
        item.copied = true;
        return item;
    }

    /** An item that takes over a block, with a copy of the payload in it. */
    public SendOperation copyOf(int kind, long id, Memory block, MemorySegment source, long offset, long length) {
        SendOperation item = inBlock(kind, id, block, length);
        try {
            item.parts.write(0, source, offset, length);
            return item;
        } catch (RuntimeException | Error unreadable) {
            discard(item);
            throw unreadable;
        }
    }

    /** As the other {@code copyOf}, from several parts in turn. */
    public SendOperation copyOf(int kind, long id, Memory block, MemorySegment[] parts) {
        SendOperation item = inBlock(kind, id, block, Segments.totalBytes(parts));
        try {
            Segments.gather(parts, block.base(), block.offset());
            return item;
        } catch (RuntimeException | Error unreadable) {
            discard(item);
            throw unreadable;
        }
    }

    /** An item with a reference of its own to a buffer's memory. */
    public SendOperation sharing(int kind, long id, BufferHandle buffer) {
        SendOperation item = create(kind, id);
        buffer.addTo(item.parts, buffer.length());
        return item;
    }

    /** An item that shares a received payload, or null if that has to be copied. */
    public @Nullable SendOperation forwarding(Payload payload) {
        Memory memory = payload.sharable();
        if (memory == null || !pool.owns(memory.slab())) {
            return null;
        }
        SendOperation item = create(Frames.MESSAGE, IdAllocator.NONE);
        memory.retain();
        item.parts.add(memory, payload.offset, payload.length());
        return item;
    }

    /** An item whose bytes stay with a caller that waits for them to leave. */
    public SendOperation borrowing(BorrowedPayload borrowed) {
        SendOperation item = create(Frames.MESSAGE, IdAllocator.NONE);
        item.parts.add(Memory.lent(MemorySegment.NULL), 0, borrowed.length());
        item.borrowed = borrowed;
        item.done = borrowed;
        return item;
    }

    public void discard(SendOperation item) {
        item.reset();
        spares.give(item);
    }

    /** For the loop. */
    void watchGrant() {
        if (!claim.isGranted()) {
            grantExpiry.cancel();
        } else if (!grantExpiry.isRunning()) {
            grantExpiry.start(GRANT_KEPT);
        }
    }

    /** For the loop. */
    void end() {
        grantExpiry.cancel();
        claim.close();
    }
}
