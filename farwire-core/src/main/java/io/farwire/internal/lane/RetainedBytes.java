package io.farwire.internal.lane;

import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.Slots;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The received bytes of one lane that the application holds. A message that outlives its connection keeps this alive,
 * so it releases the connection when that ends.
 */
public final class RetainedBytes {
    /** The least that a message costs, so that their number is bounded too. */
    private static final long MIN_CHARGE = 256;

    private static final AtomicLongFieldUpdater<RetainedBytes> BYTES =
            AtomicLongFieldUpdater.newUpdater(RetainedBytes.class, "bytes");

    private record Owner(ConnectionScheduler scheduler, ReceiveSlotPool slots) {}

    private final MemoryBudget budget;
    private final long limit;
    private final long limitWhenShort;
    private final boolean exempt;

    /** Of the messages that are not exempt. */
    private final AtomicInteger count = new AtomicInteger();

    private volatile @Nullable Owner owner;
    private volatile long bytes;

    private RetainedBytes(Owner owner, MemoryBudget budget, long limit, long limitWhenShort, boolean exempt) {
        this.owner = owner;
        this.budget = budget;
        this.limit = limit;
        this.limitWhenShort = Math.min(limit, limitWhenShort);
        this.exempt = exempt;
    }

    /** Delivery waits past {@code limit}, or past {@code limitWhenShort} while the node is short of memory. */
    public static RetainedBytes limited(
            ConnectionScheduler scheduler,
            ReceiveSlotPool slots,
            MemoryBudget budget,
            long limit,
            long limitWhenShort) {
        return new RetainedBytes(new Owner(scheduler, slots), budget, limit, limitWhenShort, false);
    }

    /** For what the application asked for. Keeping it holds nothing up, on this connection or any other. */
    public static RetainedBytes exempt(ConnectionScheduler scheduler, ReceiveSlotPool slots, MemoryBudget budget) {
        return new RetainedBytes(new Owner(scheduler, slots), budget, Long.MAX_VALUE, Long.MAX_VALUE, true);
    }

    /** One message, however large and however long it is held, never blocks the others. */
    public boolean isOverLimit() {
        long held = bytes;
        return held > limitWhenShort && count.get() > 1 && (held > limit || budget.isShort());
    }

    public long bytes() {
        return bytes;
    }

    /** Takes over a reference to a block, and charges the range until the result's last reference is gone. */
    Memory hold(Memory block, long offset, long length) {
        return new Held(block, offset, length, Slots.NONE, exempt ? block.capacity() : 0);
    }

    /** As {@link #hold}, for a message that stays in its slot of the arena. */
    Memory holdSlot(Memory arena, long offset, long length, int slot) {
        return new Held(arena, offset, length, slot, 0);
    }

    void end() {
        owner = null;
    }

    private final class Held extends Memory {
        private final Memory memory;
        private final int slot;
        private final long exemptBytes;

        Held(Memory memory, long offset, long length, int slot, long exemptBytes) {
            super(memory.slab(), offset, length);
            this.memory = memory;
            this.slot = slot;
            this.exemptBytes = exemptBytes;
            BYTES.addAndGet(RetainedBytes.this, Math.max(length, MIN_CHARGE));
            if (exemptBytes > 0) {
                budget.exempt(exemptBytes);
            } else {
                count.incrementAndGet();
            }
        }

        @Override
        public @Nullable Memory sharable() {
            return slot == Slots.NONE ? memory.sharable() : null;
        }

        @Override
        protected void recycle() {
            if (exemptBytes > 0) {
                budget.endExemption(exemptBytes);
            } else {
                count.decrementAndGet();
            }
            memory.release();
            long before = BYTES.getAndAdd(RetainedBytes.this, -Math.max(capacity(), MIN_CHARGE));
            Owner open = owner;
            if (open != null && slot != Slots.NONE) {
                open.slots.arenaOf(slot).letGo(slot, capacity());
            }
            if (open != null && before > limitWhenShort) {
                open.scheduler.wake();
            }
        }
    }
}
