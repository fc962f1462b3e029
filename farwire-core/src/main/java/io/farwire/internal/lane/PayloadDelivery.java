package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.lane.bulk.ReceiveArena;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.Slots;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Shows one lane's items to its sink, and decides how a payload that the application retains is kept. */
public final class PayloadDelivery {
    private final MemoryPool pool;
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final RetainedBytes retained;
    private final ReceiveSlotPool slots;
    private final Payload view = new Payload(new Payload.Keeper() {
        @Override
        public Memory keep(Payload shown) {
            return keepShown(shown);
        }

        @Override
        public @Nullable Memory block() {
            return block;
        }
    });

    /** The block that the shown payload fills, if it has one to itself. */
    private @Nullable Memory block;

    private @Nullable Memory kept;
    private int slot = Slots.NONE;
    private boolean discarding;
    private Undelivered discarded = Undelivered.NOTHING;

    public PayloadDelivery(
            RetainedBytes retained,
            ReceiveSlotPool slots,
            MemoryPool pool,
            ConnectionScheduler scheduler,
            Counters counters) {
        this.retained = retained;
        this.slots = slots;
        this.pool = pool;
        this.scheduler = scheduler;
        this.counters = counters;
    }

    void name(String lane) {
        view.lane = lane;
    }

    /** Drops everything from now on. */
    void discardRest() {
        discarding = true;
    }

    boolean isDelivering() {
        return view.isShown();
    }

    boolean isDiscarding() {
        return discarding;
    }

    /** Counts a payload that the sink is not given. */
    void discard(int kind, long length) {
        discarded = discarded.plus(Undelivered.of(kind == Frames.REQUEST, length));
    }

    Undelivered discarded() {
        return discarded;
    }

    void end() {
        retained.end();
    }

    void inPlace(ReceiveLane.Sink sink, int kind, long id, MemorySegment base, long offset, long length) {
        if (discarding) {
            discard(kind, length);
            return;
        }
        counters.add(Metric.MESSAGES_RECEIVED, 1);
        counters.add(Metric.BYTES_RECEIVED, length);
        view.show(base, offset, length);
        try {
            sink.deliver(kind, id, view);
        } finally {
            view.hide();
            if (kept != null) {
                kept.release();
                kept = null;
            }
        }
    }

    void fromBlock(ReceiveLane.Sink sink, int kind, long id, GatherList whole) {
        Memory memory = whole.memory(0);
        block = memory;
        try {
            inPlace(sink, kind, id, memory.base(), whole.offset(0), whole.totalBytes());
        } finally {
            block = null;
        }
    }

    void fromSlot(ReceiveLane.Sink sink, int kind, long id, long filled, long offset, long length) {
        ReceiveArena arena = slots.arenaOf(filled);
        long start = arena.occupy(filled, offset, length);
        slot = (int) filled;
        inPlace(sink, kind, id, arena.memory().base(), start, length);
        if (slot != Slots.NONE) {
            arena.free(slot, length);
            slot = Slots.NONE;
        }
    }

    /** Copies a slot's bytes to their place in a payload, and gives the slot back at once, as its sender may be waiting for it. */
    void copyFromSlot(long filled, long offset, long length, GatherList target, long position) {
        ReceiveArena arena = slots.arenaOf(filled);
        long start = arena.occupy(filled, offset, length);
        if (!discarding) {
            target.write(position, arena.memory().base(), start, length);
            counters.add(Metric.BYTES_COPIED, length);
        }
        arena.free((int) filled, length);
        arena.returnFreed();
    }

    private Memory keepShown(Payload shown) {
        if (!scheduler.inLoop()) {
            throw new IllegalStateException("A callback's message must be retained on the callback's own thread.");
        }
        if (kept == null) {
            kept = hold(shown.offset, shown.length());
        }
        return kept;
    }

    private Memory hold(long offset, long length) {
        if (block != null) {
            block.retain();
            return retained.hold(block, offset, length);
        }
        if (slot != Slots.NONE && slots.arenaOf(slot).tryHold(length)) {
            Memory arena = slots.arenaOf(slot).memory();
            int held = slot;
            slot = Slots.NONE;
            arena.retain();
            return retained.holdSlot(arena, offset, length, held);
        }
        Memory copy = pool.take(length);
        Segments.copy(view.base, offset, copy.base(), copy.offset(), length);
        counters.add(Metric.BYTES_COPIED, length);
        return retained.hold(copy, copy.offset(), length);
    }
}
