package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.SendListener;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.wire.IdMap;
import org.jspecify.annotations.Nullable;

/** The items of a lane from their admission until nothing reads their memory any more, when their senders are told. */
final class LiveOperations {
    private final SendOperations items;
    private final ConnectionScheduler scheduler;
    private final IdMap<SendOperation> live = new IdMap<>();

    private long finishedItems;

    LiveOperations(SendOperations items, ConnectionScheduler scheduler) {
        this.items = items;
        this.scheduler = scheduler;
    }

    void add(SendOperation item) {
        item.liveId = live.add(item);
    }

    boolean isEmpty() {
        return live.size() == 0;
    }

    long finishedItems() {
        return finishedItems;
    }

    long oldestNanos(long now) {
        return live.oldestNanos(now);
    }

    void finish(SendOperation item, @Nullable FarwireException failure) {
        Completion done = item.done;
        SendListener listener = item.listener;
        BufferHandle buffer = item.buffer;
        finishedItems++;
        live.remove(item.liveId);
        items.discard(item);
        try {
            if (listener != null && buffer != null) {
                buffer.handBack();
                listener.onReusable(buffer, failure);
            } else if (done != null) {
                done.onComplete(0, failure);
            }
        } catch (Throwable thrown) {
            scheduler.callbackFailed(thrown);
        }
    }

    /** The connection has ended. */
    void end(FarwireException cause) {
        for (SendOperation item : live.all()) {
            // The peer's farewell confirms a send for which the card's acknowledgement never came.
            boolean confirmed = cause.code() == Code.CLOSED && !item.queued;
            finish(item, confirmed ? null : Failures.endedBy(cause, item.queued));
        }
    }
}
