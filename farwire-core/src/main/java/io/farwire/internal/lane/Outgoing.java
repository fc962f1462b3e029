package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.ReplyHandler;
import io.farwire.SendListener;
import io.farwire.internal.link.Transfer;
import io.farwire.internal.loop.Handoff;
import io.farwire.internal.memory.BufferHandle;
import io.farwire.internal.memory.Parts;
import io.farwire.internal.region.Opening;
import io.farwire.internal.region.Operation;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An item that cannot simply be copied into a frame now: large, lent, or handed over by another thread. Reused. */
public final class Outgoing extends Handoff.Item {
    /** How its bytes travel. */
    enum Path {
        UNDECIDED,
        WHOLE,
        PIECES,
        SLOT,
        /** Its range is being opened, for a rendezvous. */
        OPENING,
        RENDEZVOUS
    }

    public final Parts parts = new Parts();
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
    public @Nullable Operation prelude;

    /** Another thread that is still filling the parts. */
    public @Nullable CompletableFuture<Void> loading;

    /** Where the bytes are, if the parts give only their length. */
    @Nullable
    Loan loan;

    @Nullable
    Outbound owner;

    Path path = Path.UNDECIDED;
    long liveId;
    /** The queue, and the card or the peer while either still reads the parts. */
    int holders;
    /** Bytes sent in pieces, or -1 before the frame that begins them. */
    long sent;

    /** Whether the parts are a copy that Farwire made. */
    boolean copied;

    int slot;
    boolean written;

    final Transfer slotWrite = new Transfer(parts) {
        @Override
        public void completed(long atomicResult) {
            owner().letGo(Outgoing.this);
        }
    };

    final Opening offer = new Opening() {
        @Override
        protected void opened() {
            owner().paths.offerSettled(Outgoing.this, true);
        }

        @Override
        public void refused(FarwireException failure) {
            owner().paths.offerSettled(Outgoing.this, false);
        }

        @Override
        public void withdrawn() {
            owner().paths.offerEnded(Outgoing.this);
        }
    };

    public Outgoing() {}

    /** Makes it a request. */
    public Outgoing awaiting(ReplyHandler handler, long requestContext, long nanos) {
        replyHandler = handler;
        context = requestContext;
        timeoutNanos = nanos;
        return this;
    }

    private Outbound owner() {
        return Objects.requireNonNull(owner);
    }

    long length() {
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
