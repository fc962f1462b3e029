package io.farwire.internal.lane.bulk;

import io.farwire.internal.delivery.RangeTransfer;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.lane.flow.Pacer;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sends the pieces of a payload through the peer's arena. This is how a card without memory windows moves what no slot holds:
 * it costs the receiver a copy, and neither end a registration.
 */
final class SlotPieceWriter {
    /** What became of an attempt. */
    enum Progress {
        SENT,
        WAITING,
        /** No slot can be had or waited for, so the next piece goes in a frame. */
        NO_SLOT
    }

    /** One piece's WRITE. */
    private final class Piece extends RangeTransfer {
        @Nullable
        OutgoingPayload item;

        int slot;
        int length;
        boolean written;

        Piece(GatherList parts) {
            super(parts);
        }

        @Override
        protected void completed(Outcome how) {
            OutgoingPayload owner = Objects.requireNonNull(item);
            item = null;
            spare.push(this);
            owner.endUse();
        }
    }

    private final LaneWriter writer;
    private final SendWindow window;
    private final Pacer pacer;
    private final RemoteMemory remote;
    private final SendSlotPool slots;
    private final ArrayDeque<Piece> spare = new ArrayDeque<>(0);

    /** The piece that has a slot, and whose frame has yet to go. */
    private @Nullable Piece current;

    /** This lane's pieces that the peer has not given back. */
    private int outstanding;

    private long sentBytes;

    private final Runnable onFreed = this::countFreed;

    SlotPieceWriter(LaneWriter writer, SendWindow window, Pacer pacer, RemoteMemory remote, SendSlotPool slots) {
        this.writer = writer;
        this.window = window;
        this.pacer = pacer;
        this.remote = remote;
        this.slots = slots;
    }

    private void countFreed() {
        outstanding--;
    }

    long sentBytes() {
        return sentBytes;
    }

    Progress sendNext(OutgoingPayload item) {
        Piece piece = current;
        return piece != null ? finish(item, piece) : begin(item);
    }

    private Progress begin(OutgoingPayload item) {
        SendArena arena = slots.arena();
        RemoteAccess.Registration registration = arena.largest() == 0
                ? RemoteAccess.Registration.REFUSED
                : remote.register(arena.range(), item.parts, false);
        if (registration != RemoteAccess.Registration.READY) {
            return registration == RemoteAccess.Registration.PENDING ? Progress.WAITING : Progress.NO_SLOT;
        }
        if (pacer.isActive() && outstanding >= 2) {
            return Progress.WAITING;
        }
        int most = pacer.isActive() ? Math.min(pacer.step(), arena.largest()) : arena.largest();
        int length = (int) Math.min(item.length() - item.sent, most);
        int slot = arena.allocate(length, onFreed);
        if (slot == Slots.NONE) {
            // Only this lane's pieces are sure to come back. The application may hold the other slots for ever.
            if (outstanding == 0) {
                return Progress.NO_SLOT;
            }
            window.stall();
            return Progress.WAITING;
        }
        window.endStall();
        outstanding++;
        if (pacer.isActive()) {
            pacer.count(length);
        } else {
            slots.onShortfall(length);
        }
        Piece piece = spare.isEmpty() ? new Piece(item.parts) : spare.pop();
        piece.aim(RangeTransfer.Kind.ORDERED_WRITE, arena.range(), arena.offset(slot), item.parts, item.sent, length);
        piece.item = item;
        piece.slot = slot;
        piece.length = length;
        piece.written = false;
        item.beginUse();
        current = piece;
        return finish(item, piece);
    }

    private Progress finish(OutgoingPayload item, Piece piece) {
        piece.written = piece.written || remote.start(piece);
        long at = piece.written ? writer.claim(3 * Long.BYTES) : Link.NO_SPACE;
        if (at == Link.NO_SPACE) {
            return Progress.WAITING;
        }
        writer.putWord(at, 0, piece.length);
        writer.putWord(at, 1, piece.slot);
        writer.putWord(at, 2, slots.arenaOf(piece.slot).offset(piece.slot));
        writer.commit(writer.tag(Frames.SLOT_PIECE, Frames.MESSAGE), 3 * Long.BYTES);
        item.advance(piece.length);
        sentBytes += piece.length;
        current = null;
        return Progress.SENT;
    }
}
