package io.farwire.internal.lane.bulk;

import io.farwire.Metric;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.util.Objects;

/**
 * Moves the item at the head of a lane to the link, by the path that suits its size. Pieces always work, so every
 * other path is free to give up.
 */
public final class BulkSender {

    /** Below this, opening a range and a round trip cost more than copying pieces does. */
    private static final long SMALLEST_RENDEZVOUS = 32 * 1024;

    private static final int MAX_OFFERS = 16;
    private static final long MAX_OFFERED_BYTES = 16 << 20;

    private final Line line;
    private final SendLane outbound;
    private final int lane;
    private final SendWindow window;
    private final SendSlotPool arena;
    private final ExposedRanges openings;
    public final int frameLimit;

    private int offers;
    private long offeredBytes;
    private boolean slotsSinceSync;
    private boolean syncing;

    public BulkSender(
            Line line, SendLane outbound, int lane, SendWindow window, SendSlotPool arena, ExposedRanges openings) {
        this.line = line;
        this.outbound = outbound;
        this.lane = lane;
        this.window = window;
        this.arena = arena;
        this.openings = openings;
        // The receiver holds back up to a quarter of the window, so a frame this large can always go in the end.
        this.frameLimit = Math.min(line.link.maxFrameBytes(), line.peer.window() / 2);
    }

    public boolean fitsOneFrame(int kind, long length) {
        return length <= frameLimit - Frames.idBytes(kind);
    }

    /** Returns true once the item's last frame is on the link. */
    public boolean advance(SendOperation item) {
        if (item.path == SendOperation.Path.UNDECIDED) {
            choose(item);
        }
        return switch (item.path) {
            case UNDECIDED, OPENING -> false;
            case WHOLE -> sendWhole(item);
            case PIECES -> sendPieces(item);
            case SLOT -> sendInSlot(item);
            case RENDEZVOUS -> sendOffer(item);
        };
    }

    private void choose(SendOperation item) {
        RemoteAccess direct = line.direct;
        if (item.loan != null) {
            usePieces(item);
        } else if (fitsOneFrame(item.kind, item.length())) {
            item.path = SendOperation.Path.WHOLE;
        } else if (direct == null) {
            usePieces(item);
        } else if (!arena.suits(item.length()) || !trySlot(item, direct)) {
            chooseRendezvous(item);
        }
    }

    /** Returns true if the item has a slot, or has reason to wait for one. */
    private boolean trySlot(SendOperation item, RemoteAccess direct) {
        RemoteAccess.Registration pinning = direct.register(item.parts, false);
        if (pinning == RemoteAccess.Registration.REFUSED && isLent(item) && copy(item)) {
            pinning = direct.register(item.parts, false);
        }
        if (pinning != RemoteAccess.Registration.READY) {
            return pinning == RemoteAccess.Registration.PENDING;
        }
        item.slot = arena.allocate((int) item.length());
        if (item.slot == SendSlotPool.NO_SLOT) {
            return awaitSlots();
        }
        item.slotWrite.kind = Transfer.Kind.WRITE;
        item.slotWrite.remoteAddress = arena.address + arena.offset(item.slot);
        item.slotWrite.remoteKey = arena.key;
        item.slotWrite.staged = 0;
        item.written = false;
        item.holders++;
        item.path = SendOperation.Path.SLOT;
        slotsSinceSync = true;
        return true;
    }

    /**
     * A full arena usually means only that the peer has not caught up. So ask it to say when it has: if there is still
     * no hole then, the application holds the slots, and may for ever.
     */
    private boolean awaitSlots() {
        if (!syncing && slotsSinceSync) {
            long at = claim(Long.BYTES);
            if (at != Link.NO_SPACE) {
                put(at, 0, SendLane.SLOT_SYNC);
                commit(Frames.WHOLE, Frames.SYNC, Long.BYTES);
                syncing = true;
                slotsSinceSync = false;
                window.stall();
            }
            return true;
        }
        if (syncing) {
            window.stall();
        }
        return syncing;
    }

    public long offeredBytes() {
        return offeredBytes;
    }

    public void onSynced() {
        syncing = false;
        window.endStall();
    }

    private void chooseRendezvous(SendOperation item) {
        if (item.length() < Math.min(SMALLEST_RENDEZVOUS, line.config.get(AllSettings.LARGE_MESSAGE))) {
            usePieces(item);
        } else if (offers < MAX_OFFERS && (offeredBytes < MAX_OFFERED_BYTES || offers < 2)) {
            if (isLent(item) && !copy(item)) {
                usePieces(item);
                return;
            }
            offers++;
            offeredBytes += item.length();
            item.path = SendOperation.Path.OPENING;
            item.offer.cover(item.parts.memory(0), item.parts.offset(0), item.length(), RemoteWindow.READ);
            openings.open(item.offer);
        } else {
            window.stall();
        }
    }

    /** Lent memory is never registered or opened to a peer, so the card needs a copy. */
    private static boolean isLent(SendOperation item) {
        return item.parts.memory(0).slab().id() == Slab.LENT;
    }

    /** Returns false if the budget has no room for it. */
    private boolean copy(SendOperation item) {
        long length = item.length();
        Memory copy = outbound.items.spareBlock(length);
        if (copy == null) {
            return false;
        }
        item.parts.read(0, copy.base(), copy.offset(), length);
        line.counters.add(Metric.BYTES_COPIED, length);
        item.parts.clear();
        item.parts.add(copy, copy.offset(), length);
        return true;
    }

    public void offerSettled(SendOperation item, boolean opened) {
        if (opened) {
            item.holders++;
            item.path = SendOperation.Path.RENDEZVOUS;
        } else {
            forgetOffer(item);
            usePieces(item);
        }
        line.pumpSoon();
    }

    public void offerEnded(SendOperation item) {
        forgetOffer(item);
        window.endStall();
        outbound.letGo(item);
    }

    private void forgetOffer(SendOperation item) {
        offers--;
        offeredBytes -= item.length();
    }

    private static void usePieces(SendOperation item) {
        item.path = SendOperation.Path.PIECES;
        item.sent = -1;
    }

    private boolean sendWhole(SendOperation item) {
        int idBytes = Frames.idBytes(item.kind);
        int length = (int) item.length();
        long at = claim(idBytes + length);
        if (at == Link.NO_SPACE) {
            return false;
        }
        if (idBytes > 0) {
            put(at, 0, item.id);
        }
        item.parts.read(0, line.link.claimed(), at + idBytes, length);
        line.counters.add(Metric.BYTES_COPIED, length);
        commit(Frames.WHOLE, item.kind, idBytes + length);
        return true;
    }

    private boolean sendPieces(SendOperation item) {
        if (item.sent < 0) {
            if (describe(item, 2) == Link.NO_SPACE) {
                return false;
            }
            commit(Frames.BEGIN, item.kind, 2 * Long.BYTES);
            line.counters.add(Metric.PIECED_MESSAGES, 1);
            item.sent = 0;
        }
        for (long pause = item.sent + Line.TURN_BYTES; item.sent < item.length(); ) {
            if (item.sent >= pause) {
                line.pumpSoon();
                return false;
            }
            int length = (int) Math.min(item.length() - item.sent, frameLimit);
            long at = claim(length);
            if (at == Link.NO_SPACE) {
                return false;
            }
            if (item.loan == null) {
                item.parts.read(item.sent, line.link.claimed(), at, length);
            } else {
                item.loan.read(item.sent, line.link.claimed(), at, length);
            }
            line.counters.add(Metric.BYTES_COPIED, length);
            commit(Frames.PIECE, Frames.MESSAGE, length);
            item.sent += length;
        }
        return true;
    }

    private boolean sendInSlot(SendOperation item) {
        item.written = item.written || Objects.requireNonNull(line.direct).start(item.slotWrite);
        long at = item.written ? describe(item, 4) : Link.NO_SPACE;
        if (at == Link.NO_SPACE) {
            return false;
        }
        put(at, 2, item.slot);
        put(at, 3, item.slotWrite.remoteAddress - arena.address);
        commit(Frames.SLOT, item.kind, 4 * Long.BYTES);
        line.counters.add(Metric.SLOT_MESSAGES, 1);
        return true;
    }

    private boolean sendOffer(SendOperation item) {
        long at = describe(item, 5);
        if (at == Link.NO_SPACE) {
            return false;
        }
        put(at, 2, openings.publish(item.offer));
        put(at, 3, item.offer.address());
        put(at, 4, Integer.toUnsignedLong(item.offer.key()));
        commit(Frames.OFFER, item.kind, 5 * Long.BYTES);
        line.counters.add(Metric.RENDEZVOUS_MESSAGES, 1);
        return true;
    }

    /** Claims a descriptor of so many words, and writes the two that every descriptor starts with. */
    private long describe(SendOperation item, int words) {
        long at = claim(words * Long.BYTES);
        if (at != Link.NO_SPACE) {
            put(at, 0, item.id);
            put(at, 1, item.length());
        }
        return at;
    }

    private long claim(int length) {
        return window.await(length) ? line.link.claim(length) : Link.NO_SPACE;
    }

    private void put(long at, int word, long value) {
        line.link.claimed().set(Wire.LONG, at + (long) word * Long.BYTES, value);
    }

    private void commit(int type, int kind, int length) {
        line.link.commit(Frames.tag(type, lane, kind), length);
        window.charge(length);
    }
}
