package io.farwire.internal.session;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.config.Keys;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Line;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.Waits;
import org.jspecify.annotations.Nullable;

/** Tells whoever closes a connection what it failed to deliver, so that a loss cannot pass for a success. */
final class CloseReport {
    private final Session session;
    private final Line line;
    private final boolean isStream;

    private volatile @Nullable FarwireException loss;
    private volatile boolean told;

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
            loss = failure(code, what, cause.getMessage(), cause);
        }
    }

    /** What the connection lost, or null if that is nothing, or known already, or it has not ended. Any thread. */
    @Nullable
    FarwireException loss() {
        return told ? null : loss;
    }

    /** The application has aborted the connection, and wants no report. Any thread. */
    void waive() {
        told = true;
    }

    /**
     * Waits for the end of a close. Closes that come after one has thrown do nothing.
     *
     * @throws UncheckedIOException if not everything was confirmed
     */
    void await() {
        boolean toldBefore = told;

        FarwireException failure;
        try {
            long patience = 2 * Deadlines.nanos(line.config.get(Keys.CLOSE_TIMEOUT));
            failure = Waits.awaitWhilePolled(line.loop, patience, session.closed)
                    ? loss
                    : unfinished(Code.TIMED_OUT, "Nobody polls its loop.");
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            failure = unfinished(Code.CANCELLED, "The wait was interrupted, and the close goes on in the background.");
        }
        if (failure != null && !toldBefore) {
            told = true;
            throw Failures.unchecked(failure);
        }
    }

    /** What is still unconfirmed, for a caller that stops waiting. Any thread. */
    @Nullable
    FarwireException unfinished(Code code, String why) {
        String what = describe(session.confirmations.unconfirmed(), false);
        if (what == null && (session.messagesOut.hasHandedOver() || session.repliesOut.hasHandedOver())) {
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
            return left.bytes() > 0 ? left.bytes() + " bytes" : null;
        }
        if (left.messages() <= 0) {
            return replies ? "the last replies" : null;
        }
        return "%d message%s (%d bytes)%s"
                .formatted(
                        left.messages(),
                        left.messages() == 1 ? "" : "s",
                        left.bytes(),
                        replies ? " and the last replies" : "");
    }
}
