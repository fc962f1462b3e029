package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.SendListener;
import io.farwire.internal.lane.bulk.OutgoingPayload;
import io.farwire.internal.runtime.memory.BufferHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A send that cannot simply be copied into a frame now: it is large, lent, or comes from another thread. Reused. */
public final class SendOperation extends OutgoingPayload {
    /** The sender's last look at an operation, on the loop, before it takes its place in the lane. */
    public interface Admission {
        /** Returns false to drop it. */
        boolean admit(SendOperation operation);
    }

    public @Nullable Admission admission;

    /** For the admission. The lane reads none of these three. */
    public @Nullable Object attachment;

    public long context;
    public long deadline;

    public @Nullable Precondition precondition;

    /** Told when the memory is free again. */
    public @Nullable Completion done;

    public @Nullable SendListener listener;
    public @Nullable BufferHandle buffer;

    @Nullable
    SendLane lane;

    long liveId;
    boolean queued;

    /** Whether the parts are a copy that Farwire made. */
    boolean copied;

    public SendOperation() {}

    @Override
    protected void onUnused() {
        Objects.requireNonNull(lane).finishIfDone(this);
    }

    @Override
    protected void reset() {
        super.reset();
        admission = null;
        attachment = null;
        precondition = null;
        done = null;
        listener = null;
        buffer = null;
        lane = null;
    }
}
