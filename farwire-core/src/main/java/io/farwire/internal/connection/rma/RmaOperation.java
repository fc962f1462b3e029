package io.farwire.internal.connection.rma;

import io.farwire.Completion;
import io.farwire.internal.delivery.RangeTransfer;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One READ, WRITE or atomic operation on the peer's memory, from its acceptance to its end. Reused. */
public final class RmaOperation extends MpscQueue.Item implements PieceWriter.Source {
    /** The words of a {@code WRITE} frame ahead of its payload. */
    static final int WRITE_PREFIX = 3 * Long.BYTES;

    /** How far it has got. */
    enum Stage {
        NEW,
        ON_CARD,
        IN_FRAMES,
        /** All its frames have left, and it waits for the answer. */
        ASKED
    }

    public final GatherList parts = new GatherList();

    final RangeTransfer transfer = new RangeTransfer(parts) {
        @Override
        protected void completed(Outcome how) {
            Objects.requireNonNull(owner).onCardDone(RmaOperation.this, how);
        }
    };

    @Nullable
    RmaOperations owner;

    /** Null for the fetch of a large message. */
    @Nullable
    RemoteGrant grant;

    @Nullable
    Completion done;

    /** Null unless it has a future, which the caller can end at any time. */
    @Nullable
    AccessGuard guard;

    Stage stage = Stage.NEW;
    Transfer.Kind kind = Transfer.Kind.READ;

    /** Whether a message follows it. */
    boolean isOrdered;

    /** The expected value, or the amount to add. */
    long operand;

    long replacement;
    long id;
    long rangeId;
    long offset;
    /** Bytes that frames have carried. */
    long moved;

    /** Whether some of it was left undone, because its future had been ended. */
    boolean abandoned;

    private boolean accessing;

    public RmaOperation() {}

    void aim(Transfer.Kind what, long range, long from, Completion completion) {
        kind = what;
        isOrdered = false;
        abandoned = false;
        rangeId = range;
        offset = from;
        moved = 0;
        stage = Stage.NEW;
        done = completion;
    }

    /** Whether the caller has ended its future. */
    boolean isUnwanted() {
        return guard != null && guard.isClosed();
    }

    /** Returns whether the parts may be touched, until {@link #endAccess()}. */
    boolean beginAccess() {
        if (guard == null || accessing) {
            return true;
        }
        accessing = guard.tryEnter();
        abandoned |= !accessing;
        return accessing;
    }

    /** It may complete the future, and so run the application's code. */
    void endAccess() {
        if (accessing) {
            accessing = false;
            Objects.requireNonNull(guard).exit();
        }
    }

    boolean isAtomic() {
        return kind == Transfer.Kind.COMPARE_AND_SWAP || kind == Transfer.Kind.FETCH_AND_ADD;
    }

    long length() {
        return isAtomic() ? Long.BYTES : parts.totalBytes();
    }

    @Override
    public long remaining() {
        return length() - moved;
    }

    @Override
    public boolean fill(MemorySegment frame, long at, int length) {
        if (!beginAccess()) {
            return false;
        }
        frame.set(Wire.LONG, at, length == remaining() ? id : IdAllocator.NONE);
        frame.set(Wire.LONG, at + Long.BYTES, rangeId);
        frame.set(Wire.LONG, at + 2 * Long.BYTES, offset + moved);
        parts.read(moved, frame, at + WRITE_PREFIX, length);
        return true;
    }

    @Override
    public void advance(int length) {
        moved += length;
        endAccess();
    }
}
