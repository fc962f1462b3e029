package io.farwire.internal.connection.receive;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Metric;
import io.farwire.internal.connection.Session;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The end of the message lane: calls the application's handler, and keeps what it throws from doing harm. */
public final class HandlerDispatcher implements ReceiveLane.Sink {
    /** Takes the handler's place at the end, so that a closed connection does not keep the application's alive. */
    private static final Handler NOBODY = (_, _) -> {};

    private final Session session;
    private final Line line;
    private final RetainedBytes holdings;
    private final @Nullable ReceiveQueue receiveQueue;
    private Handler handler;
    private volatile boolean paused;
    private boolean takesTheRest;
    /** What had been received when the peer's end came in sight. */
    private long bytesBeforeTheRest;

    public HandlerDispatcher(Session session, Line line, Handler handler) {
        this.session = session;
        this.line = line;
        this.holdings = session.holdings;
        this.handler = handler;
        this.receiveQueue = handler instanceof ReceiveQueue own ? own : null;
    }

    /** Any thread. */
    public void pause() {
        paused = true;
    }

    /** Any thread. */
    public void resume() {
        paused = false;
        line.wake();
    }

    /** Whether the application itself is holding delivery up. */
    public boolean isStopped() {
        return !takesTheRest() && (paused || holdings.isOverLimit() || (receiveQueue != null && receiveQueue.isFull()));
    }

    /** A descriptor is small and its payload large, so the window alone does not bound what a closing peer has left. */
    private boolean takesTheRest() {
        if (!takesTheRest) {
            return false;
        }
        long taken = line.counters.get(Metric.BYTES_RECEIVED) - bytesBeforeTheRest;
        return taken <= (long) line.window + line.config.get(AllSettings.RDMA_SLOT_ARENA)
                || (taken <= line.config.get(AllSettings.MAX_RETAINED)
                        && !line.pool.budget().isShort());
    }

    @Override
    public boolean isReady(int kind) {
        return takesTheRest() || !(isStopped() || (kind == Frames.REQUEST && session.responder.isCongested()));
    }

    @Override
    public boolean isWanted() {
        return receiveQueue == null || receiveQueue.isWanted();
    }

    /** A number that grows whenever a reader takes something that its handler had kept. */
    public long taken() {
        return handler instanceof BufferingHandler buffer ? buffer.taken() : 0;
    }

    public Undelivered dropped() {
        return handler instanceof BufferingHandler buffer ? buffer.dropped() : Undelivered.NOTHING;
    }

    @Override
    public void onEndInSight() {
        if (!takesTheRest) {
            takesTheRest = handler instanceof BufferingHandler;
            bytesBeforeTheRest = line.counters.get(Metric.BYTES_RECEIVED);
        }
    }

    @Override
    public void deliver(int kind, long id, Payload payload) {
        if (kind == Frames.MESSAGE) {
            try {
                handler.onMessage(session.connection, payload);
            } catch (Throwable thrown) {
                failed(thrown);
            }
            return;
        }
        Protocol.check(kind == Frames.REQUEST, "a reply in the lane for messages");
        session.responder.owe(id);
        session.responder.beingDelivered = id;
        try {
            handler.onRequest(session.connection, payload);
        } catch (Throwable thrown) {
            // Only the type: the message could hold something that the peer should not see.
            session.responder.replyError(
                    id, "The handler threw " + thrown.getClass().getName() + ".");
            failed(thrown);
        } finally {
            session.responder.beingDelivered = IdAllocator.NONE;
        }
    }

    @Override
    public void onMarker(int kind, long id) {
        switch (kind) {
            case Frames.CANCEL -> {
                if (session.responder.cancel(id)) {
                    call(handler -> handler.onCancel(session.connection, id));
                }
            }
            case Frames.SYNC -> session.answerSync(Frames.MESSAGE_LANE, id);
            case Frames.LAST_REQUEST -> session.closing.onLastRequest();
            case Frames.END -> session.closing.begin();
            default -> throw new ProtocolViolation("a marker of the unknown kind " + kind);
        }
    }

    @Override
    public @Nullable BufferHandle destination(long length) {
        try {
            Buffer chosen = handler.onLargeMessage(session.connection, length);
            if (chosen != null && chosen.length() < length) {
                throw new IllegalArgumentException(
                        "onLargeMessage returned %d bytes for a message of %d, so pooled memory was used."
                                .formatted(chosen.length(), length));
            }
            return chosen == null ? null : BufferHandle.writable(chosen, line.pool);
        } catch (Throwable thrown) {
            failed(thrown);
            return null;
        }
    }

    public void opened() {
        try {
            handler.onOpen(session.connection);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    public void writable() {
        try {
            handler.onWritable(session.connection);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    /** For the callbacks that are too rare for a lambda to matter. */
    public void call(Consumer<Handler> callback) {
        try {
            callback.accept(handler);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    public void failed(Throwable thrown) {
        try {
            handler.onError(session.connection, thrown);
        } catch (Throwable again) {
            Log.warn("onError of " + session.connection + " threw", again);
        }
    }

    /** Nothing is called after this, not even {@code onError}. */
    public void closed(FarwireException cause) {
        if (receiveQueue != null) {
            // Its readers would wait for ever, so this is repeated if it throws.
            receiveQueue.onClosed(session.connection, cause);
            return;
        }

        try {
            handler.onClosed(session.connection, cause);
        } catch (Throwable thrown) {
            Log.warn("onClosed of " + session.connection + " threw", thrown);
        } finally {
            handler = NOBODY;
        }
    }
}
