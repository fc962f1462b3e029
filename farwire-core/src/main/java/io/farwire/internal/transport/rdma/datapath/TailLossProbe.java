package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.rdma.route.RetryPolicy;

/**
 * Finds a lost packet long before the card's timer would. A card sends a packet again at once when its peer reports a gap
 * in the sequence, but only a later packet reveals the gap. So an empty request follows any that stay unacknowledged,
 * at intervals that double.
 */
public final class TailLossProbe {
    private static final long FIRST_DELAY_NANOS = RetryPolicy.nanosOf(RetryPolicy.USUAL_ACK_TIMEOUT);

    /** The card's own timer is never slower than this makes the probes. */
    private static final int MOST_DOUBLINGS = 15;

    private static final int KEPT_SLOTS = 4;
    private static final int LEAST_DEPTH_TO_SPARE = 32;

    private final boolean needed;
    private final SendQueue sends;
    private final Runnable probe;
    private final Timer timer;

    private long postedAtStart;
    private int doublings;

    /** @param probe posts a signalled request of no bytes, if it can */
    public TailLossProbe(EventLoop loop, QueuePairConfig config, SendQueue sends, Runnable probe) {
        this.sends = sends;
        this.probe = probe;
        needed = config.probesForLoss();
        timer = new Timer(loop, this::expire);
    }

    /** The slots of the send queue that only probes may take. A small queue cannot spare any. */
    static int slotsToKeep(QueuePairConfig config) {
        return config.probesForLoss() && config.shape().sendDepth() >= LEAST_DEPTH_TO_SPARE ? KEPT_SLOTS : 0;
    }

    public void onPost() {
        if (needed && !timer.isRunning() && !sends.isIdle()) {
            start();
        }
    }

    public void onCompletion() {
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

    public void stop() {
        timer.cancel();
    }
}
