package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.mux.SyncAnswers;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.WireText;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The state machine of a connection, from open to ended. Every close, orderly or not, is decided here.
 *
 * <p>To close, each end puts {@code END} behind what it has accepted, in every lane. An end that has sent and seen them
 * all, and has nothing in flight, is done. The server then says {@code FAREWELL}, the client answers, and the server
 * drops the link. The client waits for that, so neither drops the link under a frame that the other still needs.
 */
final class Lifecycle {
    /** A connection only moves down this list, and may skip states. */
    private enum State {
        OPEN,
        /** {@code GOING_AWAY} has been sent. */
        PEER_WARNED,
        /** It closes by itself, once the peer's last request has been answered. */
        SHUTTING_DOWN,
        /** Nothing more is accepted, and {@code END} follows what was. */
        CLOSING,
        /** The server is done, and waits for the client's answer. */
        FAREWELL_SENT,
        /** The client answers once it is done too. */
        FAREWELL_RECEIVED,
        /** Only the link remains to be dropped. */
        FAREWELLS_EXCHANGED,
        ENDED
    }

    private final boolean isClient;
    private final ConnectionLinks links;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final RmaOperations operations;
    private final OfferFetcher fetcher;
    private final HandlerDispatcher dispatcher;
    private final SyncAnswers answers;
    private final CloseReport report;
    private final ProgressTimeout timeout;
    private final Teardown teardown;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final DeferredTask deliverRest = DeferredTask.of(this::deliverRest);
    private State state = State.OPEN;

    /** Whether this end's application asked for the close. */
    private boolean closedHere;

    /** Set if the peer's farewell says that it dropped messages. */
    private @Nullable FarwireException earlyClose;

    /** Set once the peer has gone, which can happen in any state. */
    private @Nullable FarwireException peerLoss;

    Lifecycle(
            boolean isClient,
            ConnectionLinks links,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            RmaOperations operations,
            OfferFetcher fetcher,
            HandlerDispatcher dispatcher,
            SyncAnswers answers,
            CloseReport report,
            ProgressTimeout timeout,
            Teardown teardown,
            ControlFrameWriter control,
            ConnectionScheduler scheduler) {
        this.isClient = isClient;
        this.links = links;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.operations = operations;
        this.fetcher = fetcher;
        this.dispatcher = dispatcher;
        this.answers = answers;
        this.report = report;
        this.timeout = timeout;
        this.teardown = teardown;
        this.control = control;
        this.scheduler = scheduler;
    }

    private boolean isBefore(State later) {
        return state.compareTo(later) < 0;
    }

    /** Tells the peer that this end is going away. */
    void warnPeer() {
        if (state == State.OPEN) {
            state = State.PEER_WARNED;
            control.begin(Frames.GOING_AWAY).send();
        }
    }

    /** Tells the peer, and closes once its last request has been answered. */
    void shutDown() {
        warnPeer();
        if (state == State.PEER_WARNED) {
            state = State.SHUTTING_DOWN;
        }
        scheduler.pumpSoon();
    }

    /** This end's application wants the connection closed. */
    void close() {
        closedHere = true;
        beginClosing();
    }

    /** As {@link #close()}, once {@code drained} has ended. The wait for that has the same timeout. */
    void closeAfter(CompletableFuture<Void> drained) {
        if (state != State.ENDED) {
            timeout.start(this::giveUp);
            var _ = drained.whenComplete((_, _) -> close());
        }
    }

    /** Refuses new messages, requests and region operations. Any thread. */
    void stopAccepting() {
        outgoing.stopAccepting();
        operations.stopAccepting();
    }

    /** Either end has begun to close. */
    void beginClosing() {
        scheduler.pumpSoon();
        if (isBefore(State.CLOSING)) {
            state = State.CLOSING;
            stopAccepting();
            outgoing.close();
            timeout.start(this::giveUp);
        }
    }

    /** Takes the next step, if it can be taken. */
    void advance() {
        if (state == State.SHUTTING_DOWN && incoming.haveAnsweredLastRequest()) {
            close();
        }
        if (isBefore(State.CLOSING) || state == State.ENDED) {
            return;
        }
        incoming.advanceClose(closedHere);
        if (state == (isClient ? State.FAREWELL_RECEIVED : State.CLOSING) && isDone()) {
            state = isClient ? State.FAREWELLS_EXCHANGED : State.FAREWELL_SENT;
            sendFarewell();
        }
    }

    private boolean isDone() {
        return hasAllArrived() && outgoing.areDone() && incoming.areDone();
    }

    private boolean hasAllArrived() {
        return incoming.haveEnded() && outgoing.haveAllReplies() && operations.isIdle();
    }

    private void sendFarewell() {
        incoming.returnCredit();
        Undelivered dropped = answers.dropped();
        ControlFrameWriter farewell = control.begin(Frames.FAREWELL);
        (dropped.isNothing() ? farewell.word(0) : dropped.writeTo(farewell.word(1))).send();
    }

    void onFarewell(Fields frame) {
        Protocol.check(state == (isClient ? State.CLOSING : State.FAREWELL_SENT), "a farewell out of turn");
        boolean peerDropped = frame.next() != 0;
        if (peerDropped && frame.remaining() > 0) {
            report.onDroppedByPeer(Undelivered.read(frame));
        }
        earlyClose = peerDropped ? CloseReport.closedEarly() : null;
        if (isClient) {
            state = State.FAREWELL_RECEIVED;
            scheduler.pumpSoon();
        } else {
            state = State.FAREWELLS_EXCHANGED;
            lose(outcome());
        }
    }

    private FarwireException outcome() {
        return earlyClose != null
                ? earlyClose
                : new FarwireException(
                        Code.CLOSED,
                        closedHere ? "This end closed the connection." : "The peer closed the connection.");
    }

    /** What a failure means: if the peer has said farewell, nothing that matters can have been lost. */
    private FarwireException explain(FarwireException failure) {
        boolean farewellSeen = state == State.FAREWELL_RECEIVED || state == State.FAREWELLS_EXCHANGED;
        return farewellSeen && hasAllArrived() ? outcome() : failure;
    }

    private void giveUp(FarwireException cause) {
        fail(explain(cause));
    }

    void onReset(String reason) {
        FarwireException reset = new FarwireException(Code.PEER_ABORTED, "The peer ended the connection: " + reason);
        lose(reset);
        // It explains more than the closed socket that may have overtaken it.
        peerLoss = reset;
    }

    /** The peer has gone. What did arrive from it is delivered before the connection ends. */
    void lose(FarwireException cause) {
        if (peerLoss == null && state != State.ENDED) {
            peerLoss = cause;
            scheduler.defer(deliverRest);
        }
    }

    private void deliverRest() {
        try {
            if (state != State.ENDED) {
                links.link().drainReceived();
                dispatcher.onPeerLost();
                while (incoming.deliver() || outgoing.deliverReplies() || fetcher.pump()) {
                    // Each lane holds at most a window.
                }
            }
            giveUp(Objects.requireNonNull(peerLoss));
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
        }
    }

    /** The parts may be in the middle of something, so they are only stopped here, and torn down after this iteration. */
    void fail(FarwireException cause) {
        if (state != State.ENDED) {
            state = State.ENDED;
            scheduler.ended(cause);
            timeout.stop();
            teardown.start(cause);
            stopAccepting();
            incoming.stopReplies();
        }
    }

    /** Tells a peer that is still there why the connection has ended. */
    void sendReset(FarwireException cause) {
        if (peerLoss == null) {
            // A local error's message could hold something that the peer should not see.
            boolean confidential = cause.code() == Code.LOCAL_ERROR;
            links.sendOnEach(
                    Frames.RESET,
                    WireText.encode(cause.code() + (confidential ? "" : ", \"" + cause.getMessage() + "\"")));
        }
    }
}
