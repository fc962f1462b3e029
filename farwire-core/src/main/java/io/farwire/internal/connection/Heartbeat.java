package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.time.Duration;

/**
 * Notices a silent peer, and does a connection's other periodic work.
 *
 * <p>It counts beats rather than time, so a pause of this process is one missed beat, not the peer's death. Each end
 * asks for its own answers, so the ends need not agree on a period.
 */
final class Heartbeat {
    private static final int FEWEST_BEATS_PER_TIMEOUT = 5;
    private static final int MOST_BEATS_PER_TIMEOUT = 30;
    private static final Duration USUAL_PERIOD = Duration.ofSeconds(2);

    /** Set by every frame. */
    boolean heard;

    private final Session session;
    private final Line line;
    private final Duration timeout;
    private final long beatsPerTimeout;
    private final Duration period;
    private final Timer timer;
    private final MemoryWatch memory;
    private int missed;
    private boolean pinged;
    private long pingedAt;
    private boolean wantsProgress;
    private long peerProgress;

    Heartbeat(Session session, Line line) {
        this.session = session;
        this.line = line;
        this.timeout = line.config.get(AllSettings.IDLE_TIMEOUT);
        this.beatsPerTimeout =
                Math.clamp(timeout.dividedBy(USUAL_PERIOD), FEWEST_BEATS_PER_TIMEOUT, MOST_BEATS_PER_TIMEOUT);
        this.period = timeout.isZero() ? USUAL_PERIOD : timeout.dividedBy(beatsPerTimeout);
        this.timer = line.timer(this::beat);
        this.memory = new MemoryWatch(session, line);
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
        if (line.control.isIdle()) {
            ping(false);
        }
        session.tidy(now);
        memory.beat(timeout.isZero() ? Long.MAX_VALUE : beatsPerTimeout);
        start();
    }

    /** Has the peer say how far its application has come, unless an answer is due already. */
    void askForProgress() {
        ping(true);
    }

    private void ping(boolean asksForProgress) {
        wantsProgress |= asksForProgress;
        if (!pinged) {
            pinged = true;
            pingedAt = line.loop.nanoTime();
            ControlFrameWriter frame = line.control.begin(Frames.PING);
            (wantsProgress ? frame.word(1) : frame).send();
        }
    }

    /** A number that changes whenever an answer shows that the peer's application has taken more. */
    long peerProgress() {
        return peerProgress;
    }

    void onPing(Fields frame) {
        if (frame.remaining() == 0) {
            line.control.begin(Frames.PONG).send();
            return;
        }
        session.messagesIn.report();
        session.repliesIn.report();
        line.control.begin(Frames.PONG).word(session.receiveProgress()).send();
    }

    void onPong(Fields frame) {
        Protocol.check(pinged, "an answer to a heartbeat that was not sent");
        pinged = false;
        peerProgress = frame.remaining() > 0 ? frame.next() : peerProgress;
        line.counters.set(Metric.ROUND_TRIP_NANOS, line.loop.nanoTime() - pingedAt);
    }

    void stop() {
        timer.cancel();
    }
}
