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
 * <p>A quiet connection {@linkplain Rest rests} between beats.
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
    private final Rest rest;
    private final TimerWheel.Entry timer;
    private long missed;
    private boolean pinged;
    private long pingedAt;
    private boolean wantsProgress;
    private BooleanSupplier onBeat = () -> false;
    private boolean heard;
    private boolean skipsPings;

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
        this.rest = new Rest(timeout.isZero() ? MOST_BEATS_PER_TIMEOUT : beatsPerTimeout, isClient);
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
    void onFrame(int tag) {
        heard = true;
        if (rest.isResting() && tag != Frames.PING && tag != Frames.PONG && tag != Frames.CLOCK) {
            onHeard();
        }
    }

    /** The peer has been heard, and there may be work to do. */
    void onHeard() {
        heard = true;
        if (rest.interrupt()) {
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
        boolean quiet = rest.isQuiet(status.activity()) && (heard || rest.isResting()) && !pinged && control.isIdle();
        missed = heard ? 0 : rest.isResting() ? rest.periodsOwed() : missed + 1;
        heard = false;
        if (missed >= beatsPerTimeout && !timeout.isZero()) {
            scheduler.lose(new FarwireException(
                    FarwireException.Code.PEER_SILENT,
                    "Nothing has come from the peer for %d ms: it is frozen, or the link is down. If pauses this long are normal, raise idle-timeout."
                            .formatted(timeout.toMillis())));
            return;
        }
        skipsPings = quiet && !rest.isPingDue();
        if (!skipsPings && control.isIdle()) {
            ping(false);
        }
        beatAfter(rest.afterBeat(quiet, onBeat.getAsBoolean(), pinged));
    }

    /** Has the peer say how far its application has come, unless an answer is due already. */
    void askForProgress() {
        ping(true);
    }

    private void ping(boolean asksForProgress) {
        wantsProgress |= asksForProgress;
        if (!pinged) {
            pinged = true;
            rest.onPing();
            pingedAt = scheduler.nanoTime();
            // Only with a ping or its answer, so that a peer that has stalled finds no row of stale times.
            clock.tellPeer();
            ControlFrameWriter frame = control.begin(Frames.PING);
            (wantsProgress ? frame.word(1) : frame).sendDirectly();
        }
    }

    void onPing(Fields frame) {
        scheduler.skipSpinning();
        if (rest.interrupt()) {
            beatAfter(0);
        }
        if (skipsPings) {
            rest.onPing();
            clock.tellPeer();
        }
        if (frame.remaining() == 0) {
            control.begin(Frames.PONG).sendDirectly();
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
        var _ = rest.interrupt();
        timer.cancel();
    }

    /**
     * Decides when a quiet connection may rest: let up to half its timeout pass until the next beat. Any frame but a heartbeat ends a rest.
     *
     * <p>An end whose rest has run out pings, and rests again. The other end takes its own beat with that ping. So each is woken for one beat in
     * each rest, and the client, whose rests are shorter, is the one that pings.
     */
    private static final class Rest {
        private final long periods;
        private boolean resting;
        private boolean beganWithPing;
        private boolean wasCalm;
        private long activity;
        private int beatsWithoutPing;

        Rest(long beatsPerTimeout, boolean isClient) {
            long longest = beatsPerTimeout / 2 - 1;
            periods = isClient && longest > 1 ? longest - 1 : longest;
        }

        boolean isResting() {
            return resting;
        }

        /** Ends a rest early. Returns false if there was none. */
        boolean interrupt() {
            boolean was = resting;
            resting = false;
            return was;
        }

        /** The periods of a whole rest that count against a silent peer, which owes nothing unless it was asked. */
        long periodsOwed() {
            return beganWithPing ? periods : 0;
        }

        /** Whether nothing has happened since the last beat, and that left nothing urgent. Called once at each beat. */
        boolean isQuiet(long activityNow) {
            boolean unchanged = activityNow == activity;
            activity = activityNow;
            return wasCalm && unchanged;
        }

        /** Whether a quiet beat has to ping. Frames that keep cutting rests short must not keep the peer from hearing the time. */
        boolean isPingDue() {
            return resting || ++beatsWithoutPing >= periods;
        }

        /** A ping has been sent, or the peer's has served as well. */
        void onPing() {
            beatsWithoutPing = 0;
        }

        /**
         * Ends a beat, and returns the periods until the next.
         *
         * @param calm whether none of the periodic work is urgent
         */
        long afterBeat(boolean quiet, boolean calm, boolean pinged) {
            wasCalm = calm;
            resting = quiet && calm;
            beganWithPing = pinged;
            return resting ? periods : 1;
        }
    }
}
