package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import org.jspecify.annotations.Nullable;

/** Tells whoever closes a connection what it failed to deliver, so that a loss cannot pass for a success. */
final class CloseReport {
    private final Session session;
    private final Line line;
    private final boolean isStream;

    final Loss loss = new Loss();

    CloseReport(Session session, Line line, boolean isStream) {
        this.session = session;
        this.line = line;
        this.isStream = isStream;
    }

    /** For the loop, once the lanes have ended. */
    void record(FarwireException cause, boolean repliesLeft) {
        Code code = cause.code();
        if (code == Code.CLOSED || code == Code.ABORTED) {
            return;
        }
        // A peer that ends the connection itself waits for no more replies.
        boolean peerLeft = code == Code.PEER_LOST || code == Code.PEER_ABORTED || code == Code.CLOSED_EARLY;
        String what = describe(session.closing.undelivered(), repliesLeft && !peerLeft);
        if (what != null) {
            loss.failure = failure(code, what, cause.getMessage(), cause);
        }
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
    void await() {
        boolean toldBefore = loss.reported;

        FarwireException failure;
        try {
            long timeout = 2 * Deadlines.nanos(line.config.get(AllSettings.CLOSE_TIMEOUT));
            failure = Waits.awaitWhilePolled(line.loop, timeout, session.closed)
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
        String what = describe(
                session.confirmations.unconfirmed(),
                session.responder.isPreparing() || session.repliesOut.queuedBytes() > 0);
        if (what == null && session.messagesOut.hasHandedOver()) {
            what = "what was last sent";
        }
        return what == null ? null : failure(code, what, why, null);
    }

    private FarwireException failure(Code code, String what, String why, @Nullable FarwireException cause) {
        return new FarwireException(
                code, "The peer did not confirm %s on %s. %s".formatted(what, session.connection, why), cause);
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
