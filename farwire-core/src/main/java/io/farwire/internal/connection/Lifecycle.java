package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The orderly ways to stop: drain, go away and close.
 *
 * <p>To close, each end puts {@code END} behind what it has accepted, in both lanes. An end that has sent and seen all
 * four, and has nothing in flight, is done. The server then says {@code FAREWELL}, the client answers, and the server
 * drops the link. As that is the client's cue, neither can drop it under a frame that the other still needs.
 */
public final class Lifecycle {
    private static final long DRAIN_SYNC = 1;

    private final Session session;
    private final Line line;
    private final boolean isClient;
    private final ProgressTimeout progress;
    private final CompletableFuture<Void> drained;

    private boolean draining;
    private boolean announced;
    private boolean leaving;
    private boolean lastRequestSeen;
    private boolean begun;
    private boolean wantedHere;
    private boolean farewellSent;
    private boolean farewellSeen;
    private boolean peerDropped;
    private @Nullable Undelivered droppedByPeer;

    Lifecycle(Session session, Line line, boolean isClient) {
        this.session = session;
        this.line = line;
        this.drained = new LoopFuture<>(line.loop);
        this.isClient = isClient;
        this.progress = new ProgressTimeout(session, line, this::giveUp);
    }

    /** Any thread. */
    CompletableFuture<Void> drain() {
        session.stopSending();
        line.onLoop(() -> {
            if (!draining) {
                draining = true;
                session.messagesOut.mark(Frames.SYNC, DRAIN_SYNC);
            }
        });
        return drained.copy();
    }

    /** @param dropped what the peer has thrown away, if anything */
    void onDrained(@Nullable Undelivered dropped) {
        Protocol.check(draining, "an answer to a drain that was not asked for");
        session.confirmations.confirmAll();
        if (dropped == null) {
            drained.complete(null);
        } else {
            droppedByPeer = dropped;
            drained.completeExceptionally(closedEarly());
        }
    }

    /** Tells the peer, and closes once its last request has been answered. */
    void leave() {
        leaving |= !begun;
        announce();
        line.pumpSoon();
    }

    /** Tells the peer that this end is going away. */
    void announce() {
        if (!announced && !begun) {
            announced = true;
            line.control.begin(Frames.GOING_AWAY).send();
        }
    }

    public boolean isLeaving() {
        return leaving;
    }

    public void onLastRequest() {
        lastRequestSeen = true;
        line.pumpSoon();
    }

    /** This end's application wants the connection closed. */
    void close() {
        wantedHere = true;
        begin();
    }

    void closeWhenDrained() {
        if (line.cause() == null) {
            progress.start();
            var _ = drain().whenComplete((_, _) -> close());
        }
    }

    public void begin() {
        line.pumpSoon();
        if (!begun && line.cause() == null) {
            begun = true;
            session.stopAccepting();
            session.messagesOut.mark(Frames.END, 0);
            progress.start();
        }
    }

    /** Takes the next step, if it can be taken. */
    void advance() {
        if (leaving && !begun && lastRequestSeen && session.responder.owesNothing()) {
            close();
        }
        if (!begun) {
            return;
        }
        ReceiveLane messagesIn = session.messagesIn;
        if (wantedHere && !messagesIn.isDiscarding() && messagesIn.isBehind() && session.callbacks.isStopped()) {
            messagesIn.discardRest();
        }
        if (messagesIn.hasEnded() && session.repliesOut.isAccepting() && !session.responder.isPreparing()) {
            session.repliesOut.stopAccepting();
            session.repliesOut.mark(Frames.END, 0);
            messagesIn.report();
        }
        if (!farewellSent && (farewellSeen || !isClient) && isDone()) {
            farewellSent = true;
            session.messagesIn.report();
            Undelivered dropped = session.dropped();
            ControlFrameWriter farewell = line.control.begin(Frames.FAREWELL);
            (dropped.isNothing() ? farewell.word(0) : dropped.writeTo(farewell.word(1))).send();
        }
    }

    private boolean isDone() {
        return session.messagesIn.hasEnded()
                && session.repliesIn.hasEnded()
                && !session.repliesOut.isAccepting()
                && session.messagesOut.isIdle()
                && session.repliesOut.isIdle()
                && session.operations.isIdle();
    }

    void onFarewell(Fields frame) {
        Protocol.check(begun && !farewellSeen && (isClient || farewellSent), "a farewell out of turn");
        farewellSeen = true;
        peerDropped = frame.next() != 0;
        if (peerDropped && frame.remaining() > 0) {
            droppedByPeer = Undelivered.read(frame);
        }
        if (isClient) {
            line.pumpSoon();
        } else {
            session.lose(outcome());
        }
    }

    /** What the link's end means: if the peer has said farewell, nothing that matters can have been lost. */
    FarwireException explain(FarwireException linkEnd) {
        boolean allArrived = session.repliesIn.hasEnded() && session.messagesIn.hasEnded();
        return farewellSeen && allArrived && session.operations.isIdle() ? outcome() : linkEnd;
    }

    private FarwireException outcome() {
        if (peerDropped) {
            return closedEarly();
        }
        return new FarwireException(
                Code.CLOSED, wantedHere ? "This end closed the connection." : "The peer closed the connection.");
    }

    static FarwireException closedEarly() {
        return new FarwireException(
                Code.CLOSED_EARLY, "The peer closed the connection without taking every message sent to it.");
    }

    private void giveUp(FarwireException cause) {
        line.fail(explain(cause));
    }

    /** The messages that the peer's application is not known to have taken. */
    Undelivered undelivered() {
        return droppedByPeer != null ? droppedByPeer : session.confirmations.unconfirmed();
    }

    void end(FarwireException cause) {
        progress.stop();
        if (cause.code() == Code.CLOSED) {
            drained.complete(null);
        } else {
            drained.completeExceptionally(Failures.endedBy(cause, false));
        }
    }
}
