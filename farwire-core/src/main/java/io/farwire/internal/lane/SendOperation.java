package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.ReplyHandler;
import io.farwire.SendListener;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.lane.bulk.BorrowedPayload;
import io.farwire.internal.lane.bulk.ExposedRange;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.transport.Transfer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An item that cannot simply be copied into a frame now: large, lent, or handed over by another thread. Reused. */
public final class SendOperation extends MpscQueue.Item {
    /** How its bytes travel. */
    public enum Path {
        UNDECIDED,
        WHOLE,
        PIECES,
        SLOT,
        /** Its range is being opened, for a rendezvous. */
        OPENING,
        RENDEZVOUS
    }

    public final GatherList parts = new GatherList();
    public int kind;
    public long id;

    /** For a request: who waits for the reply, and how long. */
    public @Nullable ReplyHandler replyHandler;

    public long context;
    public long timeoutNanos;

    /** Told when the memory is free again. */
    public @Nullable Completion done;

    public @Nullable SendListener listener;
    public @Nullable BufferHandle buffer;

    /** A WRITE that has to be on its way first. */
    public @Nullable RmaOperation prelude;

    /** Another thread that is still filling the parts. */
    public @Nullable CompletableFuture<Void> loading;

    /** Where the bytes are, if the parts give only their length. */
    public @Nullable BorrowedPayload loan;

    @Nullable
    SendLane owner;

    public Path path = Path.UNDECIDED;
    long liveId;
    /** The queue, and the card or the peer while either still reads the parts. */
    public int holders;
    /** Bytes sent in pieces, or -1 before the frame that begins them. */
    public long sent;

    /** Whether the parts are a copy that Farwire made. */
    boolean copied;

    public int slot;
    public boolean written;

    public final Transfer slotWrite = new Transfer(parts) {
        @Override
        public void completed(long atomicResult) {
            owner().letGo(SendOperation.this);
        }
    };

    public final ExposedRange offer = new ExposedRange() {
        @Override
        protected void opened() {
            owner().paths.offerSettled(SendOperation.this, true);
        }

        @Override
        public void refused(FarwireException failure) {
            owner().paths.offerSettled(SendOperation.this, false);
        }

        @Override
        public void withdrawn() {
            owner().paths.offerEnded(SendOperation.this);
        }
    };

    public SendOperation() {}

    /** Makes it a request. */
    public SendOperation awaiting(ReplyHandler handler, long requestContext, long nanos) {
        replyHandler = handler;
        context = requestContext;
        timeoutNanos = nanos;
        return this;
    }

    private SendLane owner() {
        return Objects.requireNonNull(owner);
    }

    public long length() {
        return parts.totalBytes();
    }

    void reset() {
        parts.clear();
        replyHandler = null;
        done = null;
        listener = null;
        buffer = null;
        prelude = null;
        loading = null;
        loan = null;
        owner = null;
        path = Path.UNDECIDED;
    }
}
