package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Tells whoever closes a connection what it failed to deliver, so that a loss cannot pass for a success. */
final class CloseReport {
    private static final String LAST_SENT = "what was last sent";

    private final String name;
    private final Confirmations confirmations;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final EventLoop loop;
    private final Duration closeTimeout;
    private final boolean isStream;

    private final Loss loss = new Loss();
    private @Nullable Undelivered droppedByPeer;
    private boolean repliesLeft;

    CloseReport(
            String name,
            boolean isStream,
            Confirmations confirmations,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            EventLoop loop,
            Duration closeTimeout) {
        this.name = name;
        this.isStream = isStream;
        this.confirmations = confirmations;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.loop = loop;
        this.closeTimeout = closeTimeout;
    }

    static FarwireException closedEarly() {
        return new FarwireException(
                Code.CLOSED_EARLY, "The peer closed the connection without taking every message sent to it.");
    }

    Loss loss() {
        return loss;
    }

    /** The peer has said exactly what it threw away. */
    void onDroppedByPeer(Undelivered dropped) {
        droppedByPeer = dropped;
    }

    /** For the loop, before the lanes end and forget what they held. */
    void noteReplies() {
        repliesLeft = incoming.haveUnconfirmedReplies();
    }

    /** For the loop, once the lanes have ended. */
    void record(FarwireException cause) {
        Code code = cause.code();
        if (code == Code.CLOSED || code == Code.ABORTED) {
            return;
        }
        // A peer that ends the connection itself waits for no more replies.
        boolean peerLeft = code == Code.PEER_LOST || code == Code.PEER_ABORTED || code == Code.CLOSED_EARLY;
        String what =
                describe(droppedByPeer != null ? droppedByPeer : confirmations.unconfirmed(), repliesLeft && !peerLeft);
        if (what == null && outgoing.haveFailedWaitingMessage()) {
            what = LAST_SENT;
        }
        if (what != null) {
            loss.failure = failure(code, what, cause.getMessage(), cause);
        }
    }

    /** The application will learn why the connection ended. Any thread. */
    void onWatched() {
        loss.watched = true;
    }

    /** The application has aborted the connection, and wants no report. Any thread. */
    void waive() {
        loss.reported = true;
    }

    /**
     * Waits for the end of a close. Closes that come after one has thrown do nothing.
     *
     * @throws UncheckedIOException if not everything was confirmed
     */
    void await(Future<?> closed) {
        boolean toldBefore = loss.reported;

        FarwireException failure;
        try {
            long timeout = 2 * Deadlines.nanos(closeTimeout);
            failure = Waits.awaitWhilePolled(loop, timeout, closed)
                    ? loss.failure
                    : unfinished(Code.TIMED_OUT, "Nobody polls its loop.");
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            failure = unfinished(Code.CANCELLED, "The wait was interrupted, and the close goes on in the background.");
        }
        if (failure != null && !toldBefore) {
            loss.reported = true;
            throw Failures.unchecked(failure);
        }
    }

    /** What is still unconfirmed, for a caller that stops waiting. Any thread. */
    @Nullable
    FarwireException unfinished(Code code, String why) {
        String what = describe(confirmations.unconfirmed(), incoming.haveUnsentReplies());
        if (what == null && outgoing.haveHandedOver()) {
            what = LAST_SENT;
        }
        return what == null ? null : failure(code, what, why, null);
    }

    private FarwireException failure(Code code, String what, String why, @Nullable FarwireException cause) {
        return new FarwireException(code, "The peer did not confirm %s on %s. %s".formatted(what, name, why), cause);
    }

    private @Nullable String describe(Undelivered left, boolean replies) {
        if (isStream) {
            // The boundaries of a stream's messages mean nothing, and its last is empty.
            return left.bytes() > 0 ? count(left.bytes(), "byte") : null;
        }
        if (left.messages() <= 0) {
            return replies ? "the last replies" : null;
        }
        return "%s (%s)%s"
                .formatted(
                        count(left.messages(), "message"),
                        count(left.bytes(), "byte"),
                        replies ? " and the last replies" : "");
    }

    private static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
