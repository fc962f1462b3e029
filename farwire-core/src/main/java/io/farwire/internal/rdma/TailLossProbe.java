package io.farwire.internal.rdma;


import io.farwire.internal.loop.Timer;
import io.farwire.internal.route.RetryPolicy;

/**
 * Finds a lost packet long before the card's timer would. A card sends a packet again at once when its peer reports a gap
 * in the sequence, but only a later packet reveals the gap. So an empty request follows any that stay unacknowledged,
 * at intervals that double.
 */
final class TailLossProbe {
    private static final long FIRST_DELAY_NANOS = RetryPolicy.nanosOf(RetryPolicy.USUAL_ACK_TIMEOUT);

    /** The card's own timer is never slower than this makes the probes. */
    private static final int MOST_DOUBLINGS = 15;

    private final boolean needed;
    private final SendQueue sends;
    private final Runnable probe;
    private final Timer timer;

    private long postedAtStart;
    private int doublings;

    /** @param probe posts a signalled request of no bytes, if it can */
    TailLossProbe(Rig rig, SendQueue sends, Runnable probe) {
        this.sends = sends;
        this.probe = probe;
        needed = rig.retry.needsProbes() && !rig.isIwarp;
        timer = new Timer(rig.context.loop(), this::expire);
    }

    void onPost() {
        if (needed && !timer.isRunning() && !sends.isIdle()) {
            start();
        }
    }

    void onCompletion() {
        if (doublings > 0) {
            doublings = 0;
            timer.cancel();
            onPost();
        }
    }

    private void start() {
        postedAtStart = sends.posted();
        timer.start(FIRST_DELAY_NANOS << doublings);
    }

    private void expire() {
        if (sends.hasCompleted(postedAtStart)) {
            onPost();
        } else if (doublings < MOST_DOUBLINGS) {
            doublings++;
            start();
            probe.run();
        }
    }

    void stop() {
        timer.cancel();
    }
}
