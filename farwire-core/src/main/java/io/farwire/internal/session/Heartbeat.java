package io.farwire.internal.session;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Line;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Protocol;
import java.time.Duration;

/**
 * Notices a silent peer, and does a connection's other periodic work.
 *
 * <p>It counts beats rather than time, so a pause of this process is one missed beat, not the peer's death. Each end
 * asks for its own answers, so the ends need not agree on a period.
 */
final class Heartbeat {
    private static final int FEWEST_BEATS_PER_TIMEOUT = 5;
    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(2);

    /** Set by every frame. */
    boolean heard;

    private final Session session;
    private final Line line;
    private final Duration timeout;
    private final long beatsPerTimeout;
    private final Duration period;
    private final Timer timer;
    private int missed;
    private boolean pinged;
    private long pingedAt;

    Heartbeat(Session session, Line line) {
        this.session = session;
        this.line = line;
        this.timeout = line.config.get(Keys.IDLE_TIMEOUT);
        this.beatsPerTimeout =
                Math.max(FEWEST_BEATS_PER_TIMEOUT, Math.ceilDiv(timeout.toNanos(), LONGEST_PERIOD.toNanos()));
        this.period = timeout.isZero() ? LONGEST_PERIOD : timeout.dividedBy(beatsPerTimeout);
        this.timer = line.timer(this::beat);
    }

    void start() {
        timer.start(period);
    }

    private void beat() {
        missed = heard ? 0 : missed + 1;
        heard = false;
        if (missed >= beatsPerTimeout && !timeout.isZero()) {
            session.lose(new FarwireException(
                    FarwireException.Code.PEER_SILENT,
                    "Nothing has come from the peer for %d ms: it is frozen, or the link is down. If pauses this long are normal, raise idle-timeout."
                            .formatted(timeout.toMillis())));
            return;
        }
        long now = line.loop.nanoTime();
        if (!pinged && line.control.isIdle()) {
            pinged = true;
            pingedAt = now;
            line.control.begin(Frames.PING).send();
        }
        session.tidy(now);
        start();
    }

    void onPing() {
        line.control.begin(Frames.PONG).send();
    }

    void onPong() {
        Protocol.check(pinged, "an answer to a heartbeat that was not sent");
        pinged = false;
        line.counters.set(Metric.ROUND_TRIP_NANOS, line.loop.nanoTime() - pingedAt);
    }

    void stop() {
        timer.cancel();
    }
}
