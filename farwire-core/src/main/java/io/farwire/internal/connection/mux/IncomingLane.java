package io.farwire.internal.connection.mux;

import io.farwire.FarwireException;
import io.farwire.internal.connection.receive.LaneSink;
import io.farwire.internal.connection.rpc.FileReplies;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.wire.Frames;

/** A lane that the peer has opened: its messages and requests arrive, and the replies to them leave. */
public final class IncomingLane {
    private final ReceiveLane messages;
    private final LaneSink sink;
    private final RetainedBytes retained;
    private final SendLane replies;
    private final Responder responder;
    private final FileReplies fileReplies;
    private boolean wasCongested;

    IncomingLane(
            ReceiveLane messages,
            LaneSink sink,
            RetainedBytes retained,
            SendLane replies,
            Responder responder,
            FileReplies fileReplies) {
        this.messages = messages;
        this.sink = sink;
        this.retained = retained;
        this.replies = replies;
        this.responder = responder;
        this.fileReplies = fileReplies;
    }

    public ReceiveLane messages() {
        return messages;
    }

    public SendLane replies() {
        return replies;
    }

    /** Any thread. */
    public Responder responder() {
        return responder;
    }

    /** Any thread. */
    public FileReplies fileReplies() {
        return fileReplies;
    }

    /** Whether the application is holding up something that has arrived. Another thread may see it a little late. */
    public boolean awaitsApplication() {
        return messages.isBehind() && sink.isOpen() && sink.isStopped();
    }

    LaneSink sink() {
        return sink;
    }

    RetainedBytes retained() {
        return retained;
    }

    /** As {@link ReceiveLane#pump()}. */
    boolean deliver() {
        boolean more = messages.pump();
        wasCongested = messages.isBehind() && sink.isCongested();
        return more;
    }

    /** For after the replies have had their turn on the link. Returns whether that has let more requests in. */
    boolean prepareReplies() {
        fileReplies.pump();
        responder.pump();
        return wasCongested && !sink.isCongested();
    }

    /** Whether a reply that the application has given has yet to reach the lane. Any thread. */
    boolean isPreparingReplies() {
        return !fileReplies.isIdle() || responder.isPreparing();
    }

    /** For an end that has closed, and must not wait for its own application. */
    void discardIfStopped() {
        if (!messages.isDiscarding() && messages.isBehind() && sink.isStopped()) {
            messages.discardRest();
        }
    }

    /** Puts {@code END} behind the replies, once the last that was given is there. */
    void closeReplies() {
        if (replies.isAccepting() && !isPreparingReplies()) {
            replies.stopAccepting();
            replies.mark(Frames.END, 0);
            messages.returnCredit();
        }
    }

    void end(FarwireException cause) {
        responder.end();
        fileReplies.end(cause);
        replies.end(cause);
    }
}
