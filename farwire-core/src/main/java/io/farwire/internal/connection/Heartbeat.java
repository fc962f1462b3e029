package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.connection.rpc.RequestClock;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.TimerWheel;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Notices a silent peer, and does a connection's other periodic work.
 *
 * <p>It counts beats rather than time, so a pause of this process is one missed beat, not the peer's death. Each end
 * asks for its own answers, so the ends need not agree on a period.
 *
 * <p>A quiet connection rests between beats, for up to half the timeout, or until a frame comes.
 */
final class Heartbeat {
    private static final int FEWEST_BEATS_PER_TIMEOUT = 5;
    private static final int MOST_BEATS_PER_TIMEOUT = 30;
    private static final Duration USUAL_PERIOD = Duration.ofSeconds(2);

    /** Beats fall on a grid that divides the period so finely, and a loop wakes once for all that share a point. */
    private static final int SLOTS_PER_PERIOD = 32;

    private final DeliveryStatus status;
    private final RequestClock clock;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final Duration timeout;
    private final long beatsPerTimeout;
    private final long periodNanos;

    /** How many periods a quiet connection lets pass between two beats. */
    private final long restPeriods;

    private final TimerWheel.Entry timer;
    private int missed;
    private boolean pinged;
    private long pingedAt;
    private boolean wantsProgress;
    private BooleanSupplier onBeat = () -> false;
    private boolean heard;
    private boolean resting;
    private boolean wasCalm;
    private boolean skipsPings;
    private int beatsWithoutPing;
    private long progress;

    Heartbeat(
            Duration timeout,
            boolean isClient,
            DeliveryStatus status,
            RequestClock clock,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            Counters counters) {
        this.timeout = timeout;
        this.status = status;
        this.clock = clock;
        this.control = control;
        this.scheduler = scheduler;
        this.counters = counters;
        this.beatsPerTimeout =
                Math.clamp(timeout.dividedBy(USUAL_PERIOD), FEWEST_BEATS_PER_TIMEOUT, MOST_BEATS_PER_TIMEOUT);
        this.periodNanos = (timeout.isZero() ? USUAL_PERIOD : timeout.dividedBy(beatsPerTimeout)).toNanos();
        // The client wakes first, so that one ping serves both ends.
        long rest = (timeout.isZero() ? MOST_BEATS_PER_TIMEOUT : beatsPerTimeout) / 2 - 1;
        this.restPeriods = isClient && rest > 1 ? rest - 1 : rest;
        this.timer = scheduler.coarseTimer(Math.max(1, periodNanos / SLOTS_PER_PERIOD), this::beat);
    }

    /** @param periodic does the other work that is due at each beat, and returns whether none of it is urgent */
    void start(BooleanSupplier periodic) {
        onBeat = periodic;
        beatAfter(1);
    }

    private void beatAfter(long periods) {
        timer.start(periods * periodNanos);
    }

    /** Any frame shows that the peer lives. */
    void onFrame() {
        heard = true;
        if (resting) {
            resting = false;
            beatAfter(1);
        }
    }

    /** Whether a ping has had a whole period with no sign of the peer. Another thread may see it a little late. */
    boolean isOverdue() {
        return missed > 1 && !heard;
    }

    /** The beats in {@code idle-timeout}. */
    long beatsPerTimeout() {
        return timeout.isZero() ? Long.MAX_VALUE : beatsPerTimeout;
    }

    private void beat() {
        scheduler.skipSpinning();
        long before = progress;
        progress = status.activity();
        boolean mayRest = heard && wasCalm && progress == before && !pinged && ++beatsWithoutPing < restPeriods;
        missed = heard || resting ? 0 : missed + 1;
        heard = false;
        if (missed >= beatsPerTimeout && !timeout.isZero()) {
            scheduler.lose(new FarwireException(
                    FarwireException.Code.PEER_SILENT,
                    "Nothing has come from the peer for %d ms: it is frozen, or the link is down. If pauses this long are normal, raise idle-timeout."
                            .formatted(timeout.toMillis())));
            return;
        }

        if (!mayRest && control.isIdle()) {
            ping(false);
        }
        wasCalm = onBeat.getAsBoolean();
        resting = mayRest && wasCalm;
        skipsPings = mayRest;
        beatAfter(resting ? restPeriods : 1);
    }

    /** Has the peer say how far its application has come, unless an answer is due already. */
    void askForProgress() {
        ping(true);
    }

    private void ping(boolean asksForProgress) {
        wantsProgress |= asksForProgress;
        if (!pinged) {
            pinged = true;
            beatsWithoutPing = 0;
            pingedAt = scheduler.nanoTime();
            // Only with a ping or its answer, so that a peer that has stalled finds no row of stale times.
            clock.tellPeer();
            ControlFrameWriter frame = control.begin(Frames.PING);
            (wantsProgress ? frame.word(1) : frame).send();
        }
    }

    void onPing(Fields frame) {
        scheduler.skipSpinning();
        if (skipsPings) {
            beatsWithoutPing = 0;
            clock.tellPeer();
        }
        if (frame.remaining() == 0) {
            control.begin(Frames.PONG).send();
            return;
        }
        status.returnCredit();
        control.begin(Frames.PONG).word(status.received()).send();
    }

    void onPong(Fields frame) {
        scheduler.skipSpinning();
        Protocol.check(pinged, "an answer to a heartbeat that was not sent");
        pinged = false;
        if (frame.remaining() > 0) {
            status.onPeerProgress(frame.next());
        }
        counters.set(Metric.ROUND_TRIP_NANOS, scheduler.nanoTime() - pingedAt);
    }

    void stop() {
        resting = false;
        timer.cancel();
    }
}
