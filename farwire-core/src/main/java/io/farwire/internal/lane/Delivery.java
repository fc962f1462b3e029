package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.line.Ids;
import io.farwire.internal.line.Line;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Parts;
import io.farwire.internal.memory.Segments;
import io.farwire.internal.stats.Counters;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Shows one lane's items to its sink, and decides how a payload that the application retains is kept. */
final class Delivery implements Payload.Keeper {
    private final Line line;
    private final Counters counters;
    private final Holdings holdings;
    private final OwnArena arena;
    private final Inbound.Sink sink;
    private final Payload view = new Payload(this);

    /** The block that the shown payload fills, if it has one to itself. */
    private @Nullable Memory block;

    private @Nullable Memory kept;
    private int slot = PeerArena.NO_SLOT;
    private boolean discarding;
    private Undelivered discarded = Undelivered.NOTHING;

    Delivery(Line line, Holdings holdings, OwnArena arena, Inbound.Sink sink) {
        this.line = line;
        this.counters = line.counters;
        this.holdings = holdings;
        this.arena = arena;
        this.sink = sink;
    }

    /** Drops everything from now on. */
    void discardRest() {
        discarding = true;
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
        holdings.end();
    }

    void inPlace(int kind, long id, MemorySegment base, long offset, long length) {
        if (discarding) {
            discard(kind, length);
            return;
        }
        counters.add(Metric.MESSAGES_RECEIVED, 1);
        counters.add(Metric.BYTES_RECEIVED, length);
        view.show(base, offset, length, kind == Frames.REQUEST ? id : Ids.NONE);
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

    void fromBlock(int kind, long id, Parts whole) {
        Memory memory = whole.memory(0);
        block = memory;
        try {
            inPlace(kind, id, memory.base(), whole.offset(0), whole.totalBytes());
        } finally {
            block = null;
        }
    }

    void fromSlot(int kind, long id, long filled, long offset, long length) {
        arena.occupy(filled, offset, length);
        slot = (int) filled;
        inPlace(kind, id, arena.memory().base(), arena.offset() + offset, length);
        if (slot != PeerArena.NO_SLOT) {
            arena.free(slot, length);
            slot = PeerArena.NO_SLOT;
        }
    }

    @Override
    public Memory keep(Payload shown) {
        if (!line.loop.inLoop()) {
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
            return holdings.hold(block, offset, length);
        }
        if (slot != PeerArena.NO_SLOT && arena.tryHold(length)) {
            int held = slot;
            slot = PeerArena.NO_SLOT;
            arena.memory().retain();
            return holdings.holdSlot(arena.memory(), offset, length, held);
        }
        Memory copy = line.pool.take(length);
        Segments.copy(view.base, offset, copy.base(), copy.offset(), length);
        counters.add(Metric.BYTES_COPIED, length);
        return holdings.hold(copy, copy.offset(), length);
    }

    @Override
    public @Nullable Memory sharable() {
        return block;
    }
}
