package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an open connection supplied with paths, for as long as it lives: a card whenever it has none, more of them while it is
 * busy, and a socket once that has failed or everything is silent.
 */
final class ClientPathFinder implements PathFinder {
    private static final int MOST_CARDS = 8;
    private static final long FIRST_RETRY_NANOS = 1_000_000_000;

    /** The pauses for a path that there has been, and so is likely to come back. */
    private static final long MOST_PAUSE_NANOS = 7_500_000_000L;

    private static final int LEAST_TRIES_PER_OUTAGE = 8;

    /** The pauses for one that would take a new card. */
    private static final long MOST_IDLE_PAUSE_NANOS = 60_000_000_000L;

    private final Peering peering;
    private final RouteChooser chooser;
    private final @Nullable Fallback firstFailure;
    private final long mostPauseNanos;
    private final Backoff cardBackoff;
    private final Backoff socketBackoff;
    private final Timer searchDeadline;
    private final Searching searching = new Searching();
    private final Dialling dialling = new Dialling();

    private @Nullable Paths paths;
    private @Nullable PathSearch search;

    /** The path that carries the search's frames. */
    private int signallingPath = Paths.NONE;

    private @Nullable Redial redial;
    private int sockets;

    /** Whether the ends met on a card, and that still works. No socket is needed until it fails. */
    private boolean isOnFirstCard;

    private int mostCards;
    private boolean wantsMore;
    private int failedDials;
    private boolean closed;

    /** @param firstFailure why the handshake has left it on TCP, if it has */
    ClientPathFinder(Peering peering, RouteChooser chooser, @Nullable Fallback firstFailure) {
        this.peering = peering;
        this.chooser = chooser;
        this.firstFailure = firstFailure;
        mostPauseNanos = Math.min(
                MOST_PAUSE_NANOS, Deadlines.nanos(peering.offer().settings().outageLimit()) / LEAST_TRIES_PER_OUTAGE);
        isOnFirstCard = peering.failoverPort() != 0;
        sockets = isOnFirstCard ? 0 : 1;
        mostCards = isOnFirstCard ? 1 : chooser.pathsInUse();
        cardBackoff = new Backoff(peering.loop(), peering.offer().random(), this::review);
        socketBackoff = new Backoff(peering.loop(), peering.offer().random(), this::review);
        searchDeadline = new Timer(peering.loop(), () -> endSearch(true));
    }

    @Override
    public void start(Paths connection) {
        paths = connection;
        if (firstFailure != null) {
            pauseSearches(firstFailure.isTemporary(), FIRST_RETRY_NANOS);
        }
    }

    private Paths paths() {
        return Objects.requireNonNull(paths);
    }

    private void pauseSearches(boolean isLikely, long leastNanos) {
        if (isLikely || chooser.pathsInUse() < mostCards) {
            cardBackoff.pause(leastNanos, mostPauseNanos);
        } else {
            cardBackoff.pause(
                    chooser.pathsInUse() == 0 ? MOST_PAUSE_NANOS : MOST_IDLE_PAUSE_NANOS, MOST_IDLE_PAUSE_NANOS);
        }
    }

    /** Starts whatever is due. */
    private void review() {
        if (isOnFirstCard) {
            return;
        }
        try {
            int cards = chooser.pathsInUse();
            if (!closed
                    && search == null
                    && !cardBackoff.isWaiting()
                    && (cards == 0 || (wantsMore && cards < MOST_CARDS))) {
                startSearch();
            }
            if (sockets == 0) {
                dial();
            }
        } catch (RuntimeException | Error thrown) {
            searching.crash(thrown);
        }
    }

    private void startSearch() {
        int path = paths().mostResponsive();
        if (path == Paths.NONE) {
            pauseSearches(true, 0);
            return;
        }
        signallingPath = path;
        searchDeadline.start(peering.offer().settings().connectTimeout());
        search = new PathSearch(
                peering, Transport.RDMA, chooser, (type, body) -> paths().send(path, type, body), searching);
        search.start();
    }

    private void endSearch(boolean isLikely) {
        closeSearch();
        wantsMore = false;
        pauseSearches(isLikely, 0);
    }

    private void closeSearch() {
        searchDeadline.cancel();
        signallingPath = Paths.NONE;
        if (search != null) {
            search.close();
            search = null;
        }
    }

    /** The listener may be on the addresses of the peer's other cards too, so those take turns with the one that was dialled. */
    private void dial() {
        if (closed || redial != null || socketBackoff.isWaiting()) {
            return;
        }
        List<InetAddress> hosts = hosts();
        redial = new Redial(peering, chooser.nextNumber(), dialling);
        int port = peering.failoverPort() != 0
                ? peering.failoverPort()
                : peering.remoteAddress().getPort();
        redial.start(new InetSocketAddress(hosts.get(failedDials % hosts.size()), port));
    }

    private List<InetAddress> hosts() {
        return Stream.concat(Stream.of(peering.remoteAddress().getAddress()), chooser.peerAddresses().stream())
                .distinct()
                .toList();
    }

    private void commit(UpgradeAttempt attempt) {
        try {
            attempt.send(Frames.COMMIT, HandshakeCodec.number(attempt.number));
            paths().add(attempt.number, attempt.link(), attempt::keepLink);
        } catch (RuntimeException | Error thrown) {
            paths().crash(thrown);
        }
    }

    @Override
    public void onFrame(int path, int tag, MemorySegment memory, long offset, int length) {
        Protocol.check(Handshake.isAboutAttempt(tag), "a handshake frame out of turn");
        ByteBuffer body = HandshakeCodec.copyOf(memory, offset, length);
        int number = body.getInt();
        if (tag == Frames.ABANDON) {
            paths().fail(
                            number,
                            new FarwireException(
                                    Code.LINK_FAILED, "It failed at the listener just as this end chose it."));
        }
        try {
            if (search != null) {
                search.onFrame(tag, number, body);
            }
        } catch (OutOfMemoryError thrown) {
            searching.crash(thrown);
        }
    }

    @Override
    public void onPathEnded(int path, Transport transport) {
        if (path == signallingPath) {
            endSearch(true);
        }
        if (transport == Transport.RDMA) {
            isOnFirstCard = false;
            chooser.onPathEnded(path);
            cardBackoff.onPathEnded(mostPauseNanos);
        } else if (--sockets == 0) {
            socketBackoff.onPathEnded(mostPauseNanos);
        }
    }

    @Override
    public void onDemand() {
        wantsMore = true;
        review();
    }

    @Override
    public void onSilence() {
        try {
            dial();
        } catch (OutOfMemoryError _) {
            // The monitor asks again.
        }
    }

    /** The listener adds a path only after this end has. */
    @Override
    public void cancel(int path) {}

    @Override
    public void close() {
        closed = true;
        closeSearch();
        cardBackoff.cancel();
        socketBackoff.cancel();
        if (redial != null) {
            redial.close();
            redial = null;
        }
    }

    private final class Searching implements PathSearch.Outcome {
        @Override
        public void found(UpgradeAttempt attempt) {
            commit(attempt);
            closeSearch();
            mostCards = Math.max(mostCards, chooser.pathsInUse());
            cardBackoff.onPathUp();
            review();
        }

        @Override
        public void notFound(Fallback why) {
            endSearch(why.isTemporary() && chooser.pathsInUse() == 0);
        }

        @Override
        public void crash(Throwable thrown) {
            if (!UpgradeAttempt.endsOnlyTheAttempt(thrown)) {
                paths().crash(thrown);
            } else if (!closed) {
                endSearch(true);
            }
        }
    }

    private final class Dialling implements Redial.Outcome {
        @Override
        public void found(UpgradeAttempt attempt) {
            redial = null;
            failedDials = 0;
            if (sockets > 0 && !paths().isSilent()) {
                // The peer was only paused, so the socket that it has is as good as this one.
                return;
            }
            commit(attempt);
            sockets++;
            socketBackoff.onPathUp();
        }

        @Override
        public void failed(@Nullable FarwireException refusal) {
            redial = null;
            boolean wasFirstHost = failedDials++ % hosts().size() == 0;
            // Most listeners are on the first address alone, so the others must not lengthen the pause before its next
            // turn.
            boolean isRoundOver = failedDials % hosts().size() == 0;
            if (isRoundOver) {
                socketBackoff.pause(0, mostPauseNanos);
            }
            if (refusal != null && wasFirstHost) {
                paths().onRedialRefused(refusal);
            }
            dial();
        }

        @Override
        public void crash(Throwable thrown) {
            paths().crash(thrown);
        }
    }
}
