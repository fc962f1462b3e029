package io.farwire.internal.lane.bulk;

import io.farwire.internal.delivery.RangeTransfer;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.transport.RemoteWindow;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A payload on its way to the peer, and how far a {@link BulkSender} has got with it. Reused. */
public abstract class OutgoingPayload extends MpscQueue.Item implements PieceWriter.Source {
    /** How its bytes travel. */
    enum Method {
        UNDECIDED,
        WHOLE,
        PIECES,
        /** In pieces, each in a slot if one can be had. */
        SLOT_PIECES,
        SLOT,
        /** Its range is being exposed, for a rendezvous. */
        EXPOSING,
        RENDEZVOUS
    }

    public final GatherList parts = new GatherList();
    public int kind;
    public long id;

    /** Where the bytes are, if the parts give only their length. */
    public @Nullable BorrowedPayload borrowed;

    @Nullable
    BulkSender sender;

    Method method = Method.UNDECIDED;

    /** The transfers and offers that are still reading the parts. */
    private int uses;

    /** Bytes sent in pieces, or -1 before the frame that begins them. */
    long sent;

    /** Where the pieces that go in frames end, for now. */
    long framedUntil;

    int slot;
    boolean written;

    final RangeTransfer slotWrite = new RangeTransfer(parts) {
        @Override
        protected void completed(Outcome how) {
            endUse();
        }
    };

    final ExposedRange offer = new ExposedRange() {
        @Override
        protected void opened() {
            Objects.requireNonNull(sender).offerSettled(OutgoingPayload.this, true);
        }

        @Override
        public RemoteWindow.Purpose purpose() {
            return RemoteWindow.Purpose.MESSAGE;
        }

        @Override
        protected void refused() {
            Objects.requireNonNull(sender).offerSettled(OutgoingPayload.this, false);
        }

        @Override
        public void withdrawn() {
            Objects.requireNonNull(sender).offerEnded(OutgoingPayload.this);
            endUse();
        }
    };

    protected OutgoingPayload() {}

    public final long length() {
        return parts.totalBytes();
    }

    public final boolean isInUse() {
        return uses > 0;
    }

    final void beginUse() {
        uses++;
    }

    final void endUse() {
        if (--uses == 0) {
            onUnused();
        }
    }

    /** Neither the card nor the peer reads the parts any more. */
    protected abstract void onUnused();

    @Override
    public final long remaining() {
        return framedUntil - sent;
    }

    @Override
    public final boolean fill(MemorySegment frame, long at, int length) {
        if (borrowed == null) {
            parts.read(sent, frame, at, length);
        } else {
            borrowed.read(sent, frame, at, length);
        }
        return true;
    }

    @Override
    public final void advance(int length) {
        sent += length;
    }

    protected void reset() {
        parts.clear();
        borrowed = null;
        sender = null;
        method = Method.UNDECIDED;
        uses = 0;
    }
}
