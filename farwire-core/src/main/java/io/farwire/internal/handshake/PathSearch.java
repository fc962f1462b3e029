package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Route;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The client's search for one path on one transport. It tries the routes in turn, and does not wait for a silent one to time out
 * before it starts on the next. The first to come up wins.
 *
 * <p>An attempt's time is measured in answered keepalives, and starts again while either end is still preparing. So a cold start
 * or a burst of connects, which slow the ends, does not look like a dead fabric.
 */
final class PathSearch {
    private static final int KEEPALIVES_PER_ATTEMPT = 8;
    private static final int KEEPALIVES_TO_GO_ON = 2;
    private static final int MOST_ATTEMPTS = 12;

    /** Exactly one of these is called, unless the search is closed first. The search is then over. */
    interface Outcome {
        /** It sends COMMIT on the attempt's link, and keeps that. */
        void found(UpgradeAttempt attempt);

        /** With what went wrong on the best route. */
        void notFound(Fallback why);

        void crash(Throwable thrown);
    }

    /** One attempt, and its clock. */
    private final class Trial implements UpgradeAttempt.Owner {
        final UpgradeAttempt attempt;
        final Timer nextKeepalive = new Timer(peering.loop(), this::keepalive);

        /** Given only for a second try of a route, with a lower MTU. */
        @Nullable
        Route route;

        int keepalives;
        int narrowKeepalives;
        boolean isFollowed;
        boolean hasNarrowed;
        final boolean isNarrowed;

        Trial(@Nullable Route route) {
            this.route = route;
            isNarrowed = route != null;
            attempt = new UpgradeAttempt(chooser.nextNumber(), transport, peering, signalling, this);
        }

        @Override
        public @Nullable Route choose(UpgradeAttempt asking, List<Route> routes) {
            Route given = route;
            if (given != null) {
                return routes.stream().anyMatch(offered -> offered.name().equals(given.name())) ? given : null;
            }
            List<Route> untried = chooser.rank(routes).stream()
                    .filter(offered -> !tried.contains(offered.name()))
                    .toList();
            hasMore = untried.size() > 1;
            if (untried.isEmpty()) {
                return null;
            }
            Route best = untried.getFirst();
            route = best;
            tried.add(best.name());
            chooser.strike(best);
            return best;
        }

        void scheduleKeepalive() {
            nextKeepalive.start(timeout().dividedBy(KEEPALIVES_PER_ATTEMPT));
        }

        private void keepalive() {
            try {
                if (++keepalives < KEEPALIVES_PER_ATTEMPT) {
                    attempt.signal(Frames.KEEPALIVE);
                } else {
                    attempt.unanswered("It stayed silent for " + timeout().toMillis() + " ms (upgrade-timeout).");
                }
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        }

        void onEcho(boolean peerIsPreparing) {
            keepalives = peerIsPreparing || attempt.isPreparing() ? 0 : keepalives;
            scheduleKeepalive();
            if (attempt.dropsFullPackets()) {
                if (++narrowKeepalives == KEEPALIVES_TO_GO_ON) {
                    narrow();
                }
            } else if (keepalives >= KEEPALIVES_TO_GO_ON) {
                goOn();
            }
        }

        private void narrow() {
            Route narrower = route == null ? null : route.narrower();
            if (narrower != null && !hasNarrowed) {
                isFollowed = true;
                hasNarrowed = true;
                launch(narrower);
            }
        }

        /** Starts on the next route, if this one has not led to another attempt yet. */
        void goOn() {
            if (!isFollowed && route != null && hasMore) {
                isFollowed = true;
                launch(null);
            }
        }

        @Override
        public void onUp(UpgradeAttempt proved, ByteBuffer body) {
            if (route != null) {
                chooser.onPathUp(attempt.number, route);
            }
            for (Trial other : trials) {
                if (!other.equals(this)) {
                    other.attempt.signal(Frames.ABANDON);
                }
            }
            if (isNarrowed) {
                peering.offer().context().counters().add(Metric.PATHS_NARROWED, 1);
            }
            outcome.found(attempt);
            close();
        }

        @Override
        public void onFailed(UpgradeAttempt failed, Fallback why) {
            attempt.signal(Frames.ABANDON);
            end(why);
        }

        void end(Fallback why) {
            nextKeepalive.cancel();
            attempt.close();
            trials.remove(this);
            if (attempt.number < firstFailed) {
                firstFailed = attempt.number;
                firstFailure = why;
            }
            // Soft-RoCE fails its queue pair once a router has said that the packet is too large.
            if (attempt.dropsFullPackets()) {
                narrow();
            }
            // Another route would need as much locked memory.
            if (why.reason() != Fallback.Reason.LOCKED_MEMORY) {
                goOn();
            }
            if (trials.isEmpty() && !closed) {
                closed = true;
                outcome.notFound(Objects.requireNonNull(firstFailure));
            }
        }

        @Override
        public void crash(Throwable thrown) {
            outcome.crash(thrown);
        }
    }

    private final Peering peering;
    private final Transport transport;
    private final RouteChooser chooser;
    private final UpgradeAttempt.Signalling signalling;
    private final Outcome outcome;
    private final List<Trial> trials = new ArrayList<>();
    private final Set<String> tried = new HashSet<>();
    private int launched;
    private boolean hasMore;
    private int firstFailed = Integer.MAX_VALUE;
    private @Nullable Fallback firstFailure;
    private boolean closed;

    PathSearch(
            Peering peering,
            Transport transport,
            RouteChooser chooser,
            UpgradeAttempt.Signalling signalling,
            Outcome outcome) {
        this.peering = peering;
        this.transport = transport;
        this.chooser = chooser;
        this.signalling = signalling;
        this.outcome = outcome;
    }

    void start() {
        launch(null);
    }

    private void launch(@Nullable Route route) {
        if (!closed && launched++ < MOST_ATTEMPTS) {
            Trial trial = new Trial(route);
            trials.add(trial);
            trial.attempt.signal(Frames.TRY, HandshakeCodec.of(Hello.bit(transport)));
            trial.scheduleKeepalive();
            trial.attempt.begin();
        }
    }

    private Duration timeout() {
        return peering.offer().settings().upgradeTimeout();
    }

    /** Takes a NOTE, a KEEPALIVE or an ABANDON. One about an attempt that has ended is ignored. */
    void onFrame(int type, int number, ByteBuffer body) {
        Trial trial = trials.stream()
                .filter(each -> each.attempt.number == number)
                .findFirst()
                .orElse(null);
        if (trial == null) {
            return;
        }
        switch (type) {
            case Frames.NOTE -> trial.attempt.onNote(body);
            case Frames.KEEPALIVE -> trial.onEcho(body.get() != 0);
            default -> {
                Fallback theirs = HandshakeCodec.takeFallback(body);
                trial.end(new SkippedTransport(transport, theirs.reason(), "At the listener: " + theirs.detail()));
            }
        }
    }

    /** It allocates nothing. */
    void close() {
        closed = true;
        while (!trials.isEmpty()) {
            Trial trial = trials.removeLast();
            trial.nextKeepalive.cancel();
            trial.attempt.close();
        }
    }
}
