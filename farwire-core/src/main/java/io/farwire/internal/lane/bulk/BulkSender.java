package io.farwire.internal.lane.bulk;

import io.farwire.Metric;
import io.farwire.internal.delivery.RangeTransfer;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.bulk.OutgoingPayload.Method;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.lane.flow.Pacer;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Moves the payload at the head of a lane to the link, by the method that suits its size: one frame, pieces, a slot or a
 * rendezvous. Pieces always work, so every other method is free to give up.
 */
public final class BulkSender {

    /** Below this, opening a range and a round trip cost more than copying pieces does. */
    private static final long SMALLEST_RENDEZVOUS = 32 * 1024;

    /** A peer that catches up this quickly was held back by the round trip, and not by its application. */
    private static final long QUICK_SYNC_NANOS = 1_000_000;

    /** What goes in frames before a slot is looked for again. */
    private static final int FRAMED_BYTES = 64 * 1024;

    private static final int MAX_OFFERS = Fetcher.MAX_FETCHES / 2;
    private static final long MAX_OFFERED_BYTES = 16 << 20;

    private final LaneWriter writer;
    private final RemoteMemory remote;
    private final LongFunction<@Nullable Memory> spareBlocks;
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final int largeMessage;
    private final SendWindow window;
    private final SendSlotPool slots;
    private final ExposedRanges ranges;
    private final SharedBuffers shared;

    private final Pacer pacer;
    private final PieceWriter pieces;
    private final SlotPieceWriter slotPieces;
    private int offers;
    private long offeredBytes;
    private long bytesByCard;
    private long slotBytesSinceSync;
    private boolean syncing;
    private long syncSentAt;
    private long syncedBytes;

    /** @param spareBlocks gives memory for a copy, or null if the budget has none to spare */
    public BulkSender(
            LaneWriter writer,
            SendWindow window,
            RemoteMemory remote,
            SendSlotPool slots,
            ExposedRanges ranges,
            SharedBuffers shared,
            LongFunction<@Nullable Memory> spareBlocks,
            ConnectionScheduler scheduler,
            Counters counters,
            int largeMessage) {
        this.writer = writer;
        this.window = window;
        this.remote = remote;
        this.slots = slots;
        this.ranges = ranges;
        this.shared = shared;
        this.spareBlocks = spareBlocks;
        this.scheduler = scheduler;
        this.counters = counters;
        this.largeMessage = largeMessage;
        this.pacer = new Pacer(writer, window);
        this.pieces = new PieceWriter(pacer, scheduler, counters);
        this.slotPieces = new SlotPieceWriter(writer, window, pacer, remote, slots);
    }

    /** Returns true once the item's last frame is on the link. */
    public boolean advance(OutgoingPayload item) {
        if (item.method == Method.UNDECIDED) {
            choose(item);
        }
        return switch (item.method) {
            case UNDECIDED, EXPOSING -> false;
            case WHOLE -> sendWhole(item);
            case PIECES -> sendPieces(item);
            case SLOT_PIECES -> sendSlotPieces(item);
            case SLOT -> sendInSlot(item);
            case RENDEZVOUS -> sendOffer(item);
        };
    }

    private void choose(OutgoingPayload item) {
        item.sender = this;
        if (item.borrowed != null) {
            usePieces(item);
        } else if (writer.fitsOneFrame(item.kind, item.length())) {
            item.method = Method.WHOLE;
        } else if (shared.holds(item.parts) && mayOffer()) {
            offerWhenAllowed(item);
        } else if (!remote.hasCard()) {
            usePieces(item);
        } else if (!slots.suits(item.length()) || !trySlot(item)) {
            chooseLarge(item);
        }
    }

    /** Returns true if the item has a slot, or has reason to wait for one. */
    private boolean trySlot(OutgoingPayload item) {
        SendArena arena = slots.arena();
        RemoteAccess.Registration registration = remote.register(arena.range(), item.parts, false);
        if (registration == RemoteAccess.Registration.REFUSED && isLent(item) && copy(item)) {
            registration = remote.register(arena.range(), item.parts, false);
        }
        if (registration != RemoteAccess.Registration.READY) {
            return registration == RemoteAccess.Registration.PENDING;
        }
        item.slot = arena.allocate((int) item.length(), null);
        if (item.slot == Slots.NONE) {
            return awaitSlots();
        }
        item.slotWrite.aim(RangeTransfer.Kind.ORDERED_WRITE, arena.range(), arena.offset(item.slot));
        item.written = false;
        item.beginUse();
        item.method = Method.SLOT;
        slotBytesSinceSync += item.length();
        return true;
    }

    /**
     * A full arena usually means only that the peer has not caught up. So ask it to say when it has: if there is still
     * no hole then, the application holds the slots, and may for ever.
     */
    private boolean awaitSlots() {
        if (!syncing && slotBytesSinceSync > 0) {
            long at = writer.claim(Long.BYTES);
            if (at != Link.NO_SPACE) {
                writer.putWord(at, 0, Frames.SYNC_FOR_SLOTS);
                commit(Frames.WHOLE, Frames.SYNC, Long.BYTES);
                syncing = true;
                syncSentAt = scheduler.nanoTime();
                syncedBytes = slotBytesSinceSync;
                slotBytesSinceSync = 0;
                window.stall();
            }
            return true;
        }
        if (syncing) {
            window.stall();
        }
        return syncing;
    }

    /** As {@link Pacer#start()}. */
    public void pace() {
        pacer.start();
    }

    /** The bytes that have been left to the card, in slots and offers. */
    public long bytesByCard() {
        return bytesByCard + slotPieces.sentBytes();
    }

    public long offeredBytes() {
        return offeredBytes;
    }

    public void onSynced() {
        if (syncing && scheduler.nanoTime() - syncSentAt < QUICK_SYNC_NANOS) {
            slots.onShortfall(syncedBytes);
        }
        syncing = false;
        window.endStall();
    }

    /** For what is too large for the usual slots, or has found none. */
    private void chooseLarge(OutgoingPayload item) {
        if (item.length() < Math.min(SMALLEST_RENDEZVOUS, largeMessage) || (isLent(item) && !copy(item))) {
            usePieces(item);
        } else if (mayOffer() && remote.canOffer(item.parts.memory(0), item.length())) {
            offerWhenAllowed(item);
        } else if (!slots.arena().isAwaited()) {
            boolean fitsLargeSlot = !pacer.isActive()
                    && !slots.suits(item.length())
                    && item.length() <= slots.arena().largest();
            if (!fitsLargeSlot || !trySlot(item)) {
                useSlotPieces(item);
            }
        }
    }

    /** The receiver's fetches cannot be paced. And other lanes, which may be paused, can hold all the connection's offers. */
    private boolean mayOffer() {
        return !pacer.isActive() && (offers > 0 || ranges.hasRoomForOffer());
    }

    private void offerWhenAllowed(OutgoingPayload item) {
        if (offers < MAX_OFFERS && ranges.hasRoomForOffer() && (offeredBytes < MAX_OFFERED_BYTES || offers < 2)) {
            offers++;
            ranges.countOffers(1);
            offeredBytes += item.length();
            item.method = Method.EXPOSING;
            item.offer.cover(item.parts.memory(0), item.parts.offset(0), item.length(), RemoteWindow.READ);
            ranges.open(item.offer);
        } else {
            window.stall();
        }
    }

    /** Lent memory is never registered or opened to a peer, so the card needs a copy. */
    private static boolean isLent(OutgoingPayload item) {
        return item.parts.memory(0).slab().id() == Slab.LENT;
    }

    /** Returns false if the budget has no space for it. */
    private boolean copy(OutgoingPayload item) {
        long length = item.length();
        Memory copy = spareBlocks.apply(length);
        if (copy == null) {
            return false;
        }
        item.parts.read(0, copy.base(), copy.offset(), length);
        counters.add(Metric.BYTES_COPIED, length);
        item.parts.clear();
        item.parts.add(copy, copy.offset(), length);
        return true;
    }

    public void offerSettled(OutgoingPayload item, boolean opened) {
        if (opened) {
            item.beginUse();
            item.method = Method.RENDEZVOUS;
        } else {
            ranges.forget(item.offer);
            forgetOffer(item);
            useSlotPieces(item);
        }
        scheduler.pumpSoon();
    }

    public void offerEnded(OutgoingPayload item) {
        forgetOffer(item);
        window.endStall();
    }

    private void forgetOffer(OutgoingPayload item) {
        offers--;
        ranges.countOffers(-1);
        offeredBytes -= item.length();
    }

    private static void usePieces(OutgoingPayload item) {
        item.method = Method.PIECES;
        item.sent = -1;
        item.framedUntil = item.length();
    }

    private static void useSlotPieces(OutgoingPayload item) {
        item.method = Method.SLOT_PIECES;
        item.sent = -1;
        item.framedUntil = 0;
    }

    private boolean sendWhole(OutgoingPayload item) {
        int idBytes = Frames.idBytes(item.kind);
        int length = (int) item.length();
        long at = writer.claim(idBytes + length);
        if (at == Link.NO_SPACE) {
            return false;
        }
        if (idBytes > 0) {
            writer.putWord(at, 0, item.id);
        }
        item.parts.read(0, writer.claimed(), at + idBytes, length);
        counters.add(Metric.BYTES_COPIED, length);
        commit(Frames.WHOLE, item.kind, idBytes + length);
        return true;
    }

    private boolean sendPieces(OutgoingPayload item) {
        return begin(item) && writeFrames(item);
    }

    private boolean sendSlotPieces(OutgoingPayload item) {
        if (!begin(item)) {
            return false;
        }
        while (writeFrames(item)) {
            if (item.sent == item.length()) {
                return true;
            }
            SlotPieceWriter.Progress progress = slotPieces.sendNext(item);
            if (progress == SlotPieceWriter.Progress.WAITING) {
                return false;
            }
            if (progress == SlotPieceWriter.Progress.NO_SLOT) {
                item.framedUntil = Math.min(item.sent + FRAMED_BYTES, item.length());
                scheduler.pumpSoon();
                return false;
            }
        }
        return false;
    }

    /** Returns true once the frame that announces the pieces has gone. */
    private boolean begin(OutgoingPayload item) {
        if (item.sent < 0 && describe(item, 2) != Link.NO_SPACE) {
            commit(Frames.BEGIN, item.kind, 2 * Long.BYTES);
            counters.add(Metric.PIECED_MESSAGES, 1);
            item.sent = 0;
        }
        return item.sent >= 0;
    }

    private boolean writeFrames(OutgoingPayload item) {
        return pieces.write(writer.tag(Frames.PIECE, Frames.MESSAGE), 0, item);
    }

    private boolean sendInSlot(OutgoingPayload item) {
        item.written = item.written || remote.start(item.slotWrite);
        long at = item.written ? describe(item, 4) : Link.NO_SPACE;
        if (at == Link.NO_SPACE) {
            return false;
        }
        writer.putWord(at, 2, item.slot);
        writer.putWord(at, 3, slots.arenaOf(item.slot).offset(item.slot));
        commit(Frames.SLOT, item.kind, 4 * Long.BYTES);
        counters.add(Metric.SLOT_MESSAGES, 1);
        bytesByCard += item.length();
        return true;
    }

    private boolean sendOffer(OutgoingPayload item) {
        boolean isShared = shared.holds(item.parts);
        int words = isShared ? 4 : 3;
        long at = describe(item, words);
        if (at == Link.NO_SPACE) {
            return false;
        }
        writer.putWord(at, 2, ranges.publish(item.offer));

        if (isShared) {
            writer.putWord(at, 3, item.parts.offset(0));
        }
        commit(Frames.OFFER, item.kind, words * Long.BYTES);
        counters.add(Metric.RENDEZVOUS_MESSAGES, 1);
        bytesByCard += item.length();
        return true;
    }

    /** Claims a descriptor of so many words, and writes the two that every descriptor starts with. */
    private long describe(OutgoingPayload item, int words) {
        long at = writer.claim(words * Long.BYTES);
        if (at != Link.NO_SPACE) {
            writer.putWord(at, 0, item.id);
            writer.putWord(at, 1, item.length());
        }
        return at;
    }

    private void commit(int type, int kind, int length) {
        writer.commit(writer.tag(type, kind), length);
    }
}
