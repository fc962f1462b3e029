package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Waits for a peer for as long as its application keeps taking what was sent, however slowly. Credit comes back only in
 * large steps, so each check also asks the peer. It counts checks rather than time, so a stall at this end is only one.
 */
final class ProgressTimeout {
    private static final int CHECKS_PER_TIMEOUT = 16;

    private final Session session;
    private final Line line;
    private final Duration timeout;
    private final Timer timer;
    private final Consumer<FarwireException> onStuck;
    private long progress;
    private int checksWithoutProgress;

    ProgressTimeout(Session session, Line line, Consumer<FarwireException> onStuck) {
        this.session = session;
        this.line = line;
        this.onStuck = onStuck;
        this.timeout = line.config.get(AllSettings.CLOSE_TIMEOUT);
        this.timer = line.timer(this::check);
    }

    void start() {
        progress = measure();
        timer.start(timeout.dividedBy(CHECKS_PER_TIMEOUT));
    }

    void stop() {
        timer.cancel();
    }

    private void check() {
        checksWithoutProgress = measure() == progress ? checksWithoutProgress + 1 : 0;
        if (checksWithoutProgress > CHECKS_PER_TIMEOUT) {
            onStuck.accept(new FarwireException(
                    FarwireException.Code.TIMED_OUT,
                    "The close made no progress for %d ms: the peer is not taking messages. To wait longer, raise close-timeout."
                            .formatted(timeout.toMillis())));
        } else {
            session.heartbeat.askForProgress();
            start();
        }
    }

    /** What comes in counts only once the peer has taken all that this end sent, as until then it need never stop. */
    private long measure() {
        long outgoing = session.messagesOut.progress()
                + session.repliesOut.progress()
                + session.heartbeat.peerProgress()
                + line.counters.get(Metric.REGION_BYTES_READ)
                + line.counters.get(Metric.REGION_BYTES_WRITTEN);
        return session.messagesOut.isAllTaken() ? outgoing + session.receiveProgress() : outgoing;
    }
}
