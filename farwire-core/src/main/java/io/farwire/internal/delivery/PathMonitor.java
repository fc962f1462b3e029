package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.wire.Frames;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Finds a silent path long before its card would. A path that owes an answer is pinged, and the peer is asked about it over the
 * others. It has failed if the peer's loop keeps answering there, and neither end sees it move. So a peer that is merely slow or
 * paused fails nothing. It runs only while something is out.
 */
final class PathMonitor {
    /** What the monitor concludes. */
    interface Verdicts {
        void onSilent(Path path, FarwireException cause);

        void onAllSilent();

        void crash(Throwable thrown);
    }

    private static final Duration USUAL_PERIOD = Duration.ofMillis(125);
    private static final int LEAST_CHECKS_PER_TIMEOUT = 16;

    /** They span more time than a card takes to send a lost packet again. */
    private static final int REPORTS_TO_FAIL = 4;

    private static final int CHECKS_TO_PROBE = 4;
    private static final int CHECKS_TO_REDIAL = 12;

    private final List<Path> paths;
    private final PeerLiveness peer;
    private final Verdicts verdicts;
    private final Duration period;
    private final Timer timer;
    private boolean enabled;

    /** @param paths those that have not failed, as they are at any time */
    PathMonitor(EventLoop loop, Duration outageLimit, List<Path> paths, PeerLiveness peer, Verdicts verdicts) {
        this.paths = paths;
        this.peer = peer;
        this.verdicts = verdicts;
        period = Collections.min(List.of(USUAL_PERIOD, outageLimit.dividedBy(LEAST_CHECKS_PER_TIMEOUT)));
        timer = new Timer(loop, this::check);
    }

    /** There is now a card, and a way to do without it. */
    void enable() {
        enabled = true;
    }

    /** Something may have been sent. */
    void watch() {
        if (enabled && !timer.isRunning()) {
            timer.start(period);
        }
    }

    /** A quiet connection sends only heartbeats, so those show whether its cards still work. */
    void onBeat(boolean stranded) {
        for (int i = 0; enabled && i < paths.size(); i++) {
            Path path = paths.get(i);
            boolean silent = path.suspicion.beat(path.progress());
            if (path.isCard() ? silent : stranded || path.mayHaveUnread()) {
                path.ping();
                watch();
            }
            path.reportMoved();
        }
    }

    void onPathAdded() {
        paths.forEach(path -> path.suspicion.forgetQuestion());
        watch();
    }

    private void check() {
        try {
            boolean progressed = false;
            boolean awaitsPeer = false;

            for (int i = 0; i < paths.size(); i++) {
                Path path = paths.get(i);
                if (path.suspicion.check(path.progress())) {
                    progressed = true;
                } else if (path.awaitsPeer()) {
                    question(path);
                }
                awaitsPeer |= path.awaitsPeer();
            }
            if (isAllSilent()) {
                verdicts.onAllSilent();
            }
            peer.check(progressed);
            if (awaitsPeer || peer.isInDoubt()) {
                watch();
            }
        } catch (RuntimeException | Error thrown) {
            verdicts.crash(thrown);
        }
    }

    boolean isAllSilent() {
        for (int i = 0; i < paths.size(); i++) {
            Path path = paths.get(i);
            if (path.suspicion.silentChecks < CHECKS_TO_REDIAL || path.suspicion.progress != path.progress()) {
                return false;
            }
        }
        return true;
    }

    private void question(Path suspect) {
        if (!suspect.isPinged()) {
            suspect.ping();
            return;
        }
        int checks = suspect.suspicion.countSilence();

        if (checks % CHECKS_TO_PROBE == 0 && suspect.suspicion.isAsking()) {
            // The peer's loop answers nowhere. If its card does, it is only paused.
            suspect.link.probe();
            paths.forEach(Path::ping);
        }
        if (!suspect.suspicion.isAsking()) {
            long round = suspect.suspicion.ask();
            for (Path other : paths) {
                if (!other.equals(suspect)) {
                    other.send(Frames.SUSPECT, 2, suspect.id, round, 0);
                }
            }
        }
    }

    /** The peer has said how far its end of a suspect has come. */
    void onReport(Path suspect, long round, long progress) {
        if (suspect.suspicion.onReport(round, progress, suspect.progress()) >= REPORTS_TO_FAIL) {
            verdicts.onSilent(
                    suspect,
                    new FarwireException(
                            FarwireException.Code.LINK_FAILED,
                            "Nothing got through for %d ms, while the peer answered over another path. Check its cables and switches."
                                    .formatted(period.multipliedBy(suspect.suspicion.silentChecks())
                                            .toMillis())));
        }
    }

    void stop() {
        enabled = false;
        timer.cancel();
    }

    /** What the monitor has seen of one path. */
    static final class Suspicion {
        private long progress;
        private long progressAtBeat;
        private int silentChecks;
        private long round;
        private boolean asking;
        private long peerProgress;
        private int equalReports;

        /** Returns whether the path has made progress since the last check, which clears it. */
        boolean check(long now) {
            boolean progressed = now != progress;
            progress = now;
            if (progressed) {
                silentChecks = 0;
                asking = false;
                equalReports = 0;
            }
            return progressed;
        }

        /** Returns whether it has made none since the last heartbeat. */
        boolean beat(long now) {
            boolean silent = now == progressAtBeat;
            progressAtBeat = now;
            return silent;
        }

        /** Counts a check that found an answer overdue. */
        int countSilence() {
            return ++silentChecks;
        }

        int silentChecks() {
            return silentChecks;
        }

        /** Whether a question about it is out. With one at a time, a peer that wakes from a pause cannot answer them all at once. */
        boolean isAsking() {
            return asking;
        }

        /** Returns the number of a new question. */
        long ask() {
            asking = true;
            return ++round;
        }

        void forgetQuestion() {
            asking = false;
        }

        /** Takes the peer's answer, and returns how many in a row have shown no progress at either end. */
        int onReport(long answered, long progressThere, long progressHere) {
            if (!asking || answered != round || progressHere != progress) {
                return 0;
            }
            asking = false;
            equalReports = progressThere == peerProgress ? equalReports + 1 : 1;
            peerProgress = progressThere;
            return equalReports;
        }
    }
}
