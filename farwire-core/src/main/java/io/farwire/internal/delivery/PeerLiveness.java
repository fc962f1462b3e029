package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells the loss of the peer from the failure of a path. A reset may be either, so after one the peer has to show life. */
final class PeerLiveness {
    interface Listener {
        /** {@link PeerLiveness#check} has to be called until the doubt is over. */
        void onDoubt();

        void onPeerGone(FarwireException cause);
    }

    private static final int CHECKS_TO_SHOW_LIFE = 16;

    private final List<Path> live;
    private final Listener listener;
    private final Duration outageLimit;
    private final Timer outage;
    private String lastFailure = "It failed as the connection opened.";

    /** Whether a path has been reset or hung up on, and no redial has been answered since. */
    private boolean sawHangUp;

    /** Whether a redial has been refused after that, and the peer's loop has not answered since. */
    private boolean wasRefused;

    /** Set while a reset may have been the peer's death. */
    private @Nullable FarwireException doubt;

    private int doubtfulChecks;

    /** @param live the paths that have not failed, as they are at any time */
    PeerLiveness(EventLoop loop, Duration outageLimit, List<Path> live, Listener listener) {
        this.live = live;
        this.listener = listener;
        this.outageLimit = outageLimit;
        outage = new Timer(loop, this::onLongOutage);
    }

    void onRouted(boolean hasWorkingPath) {
        if (hasWorkingPath) {
            outage.cancel();
        } else if (!outage.isRunning()) {
            outage.startExcludingStalls(outageLimit);
        }
    }

    private void onLongOutage() {
        listener.onPeerGone(new FarwireException(
                Code.LINK_FAILED,
                "No path has come back within %d ms (idle-timeout). %s"
                        .formatted(outageLimit.toMillis(), lastFailure)));
    }

    void onPathFailed(FarwireException cause) {
        lastFailure = cause.getMessage();
    }

    /** @param isOnlySign whether nothing else would soon tell that the peer has died */
    void onHangUp(FarwireException cause, boolean isOnlySign) {
        sawHangUp = true;
        if (isOnlySign) {
            beginDoubt(cause);
        }
    }

    boolean sawHangUp() {
        return sawHangUp;
    }

    void onRedialRefused(FarwireException cause) {
        if (live.isEmpty()) {
            listener.onPeerGone(cause);
        } else if (sawHangUp || wasRefused) {
            wasRefused = true;
            beginDoubt(cause);
        }
        sawHangUp = false;
    }

    private void beginDoubt(FarwireException cause) {
        if (doubt == null) {
            doubt = cause;
            doubtfulChecks = 0;
            listener.onDoubt();
        }
    }

    boolean isInDoubt() {
        return doubt != null;
    }

    /** The first check only asks, since what it finds may have left the peer before the reset. */
    void check(boolean hasProgressed) {
        FarwireException cause = doubt;
        if (cause == null) {
            return;
        }
        if (doubtfulChecks++ == 0) {
            for (Path path : live) {
                path.ping();
                path.link.probe();
            }
        } else if (hasProgressed) {
            doubt = null;
        } else if (doubtfulChecks > CHECKS_TO_SHOW_LIFE) {
            listener.onPeerGone(cause);
        }
    }

    void onPong() {
        wasRefused = false;
    }

    void onPathAdded() {
        doubt = null;
        sawHangUp = false;
    }

    /** The peer has outlived this failure. */
    void onOutlived(FarwireException cause) {
        if (cause.equals(doubt)) {
            doubt = null;
        }
    }

    void stop() {
        outage.cancel();
    }
}
