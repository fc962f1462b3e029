package io.farwire.internal.connection.rma;

import io.farwire.Completion;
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

    final Transfer transfer = new Transfer(parts) {
        @Override
        public void completed(long atomicResult) {
            Objects.requireNonNull(owner).onCardDone(RmaOperation.this, atomicResult);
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
    long id;
    long rangeId;
    long offset;
    /** Bytes that frames have carried. */
    long moved;

    /** Whether some of it was left undone, because its future had been ended. */
    boolean abandoned;

    private boolean accessing;

    public RmaOperation() {}

    void aim(Transfer.Kind kind, long range, long address, int key, long from, Completion completion) {
        transfer.kind = kind;
        transfer.remoteAddress = address + from;
        transfer.remoteKey = key;
        transfer.staged = 0;
        transfer.truncated = false;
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
        return transfer.kind == Transfer.Kind.COMPARE_AND_SWAP || transfer.kind == Transfer.Kind.FETCH_AND_ADD;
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
