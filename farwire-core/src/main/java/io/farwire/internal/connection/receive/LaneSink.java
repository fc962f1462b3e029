package io.farwire.internal.connection.receive;

import io.farwire.internal.connection.rpc.FileReplies;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The end of one lane of messages and requests: decides whether the next can be delivered, and gives it to the handler. */
public final class LaneSink implements ReceiveLane.Sink {
    private final HandlerDispatcher dispatcher;
    private final RetainedBytes retained;
    private final Responder responder;
    private final FileReplies fileReplies;

    /** Null until the lane has been named. */
    private @Nullable AtomicBoolean paused;

    /** Only a lane whose own end has arrived holds no more than a window. */
    private boolean endReceived;

    public LaneSink(
            HandlerDispatcher dispatcher, RetainedBytes retained, Responder responder, FileReplies fileReplies) {
        this.dispatcher = dispatcher;
        this.retained = retained;
        this.responder = responder;
        this.fileReplies = fileReplies;
    }

    /** Takes the flag that is set while the application has paused the lane. */
    public void open(AtomicBoolean pause) {
        paused = pause;
    }

    public boolean isOpen() {
        return paused != null;
    }

    /** Whether the application itself is holding delivery up. */
    public boolean isStopped() {
        return !dispatcher.takesTheRest(endReceived)
                && (dispatcher.isStopped() || isPaused() || retained.isOverLimit());
    }

    private boolean isPaused() {
        if (paused == null) {
            throw new ProtocolViolation("something in a lane that it has not named");
        }
        return paused.get();
    }

    /** While replies pile up, no further request is delivered. */
    public boolean isCongested() {
        return fileReplies.isCongested() || responder.isCongested();
    }

    @Override
    public boolean isReady(int kind) {
        return dispatcher.takesTheRest(endReceived) || !(isStopped() || (kind == Frames.REQUEST && isCongested()));
    }

    @Override
    public void deliver(int kind, long id, Payload payload) {
        if (kind == Frames.MESSAGE) {
            dispatcher.onMessage(payload);
            return;
        }
        Protocol.check(kind == Frames.REQUEST, "a reply in the lane for messages");
        if (!responder.beginDelivery(id, payload)) {
            return;
        }
        try {
            dispatcher.onRequest(payload);
        } catch (Throwable thrown) {
            // Only the type: the message could hold something that the peer should not see.
            responder.replyError(
                    payload.requestId(),
                    "The handler threw " + thrown.getClass().getName() + ".");
            dispatcher.failed(thrown);
        } finally {
            responder.endDelivery();
        }
    }

    public void onCancel(long wireId) {
        long id = responder.cancel(wireId);
        if (id != IdAllocator.NONE) {
            dispatcher.onCancel(id);
        }
    }

    @Override
    public boolean isWanted() {
        return dispatcher.isWanted();
    }

    @Override
    public void onPeerEndReceived() {
        endReceived = true;
        dispatcher.onPeerEndReceived();
    }

    @Override
    public @Nullable BufferHandle destination(long length) {
        return dispatcher.destination(length);
    }
}
