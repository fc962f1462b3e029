package io.farwire.internal.runtime.loop;

/**
 * Decides how long a polling thread spins before it offers its core to others. The scheduler may have put the peer on the same core,
 * and then no answer can come until this thread yields. One thread at a time may use it.
 */
public final class YieldPolicy {
    /** The spin of a thread that seems to have its core to itself. */
    public static final long SPIN_NANOS = 15_000;

    /** The kernel may give the core straight back, so a peer that shares it can take a few yields to run. */
    private static final int MOST_YIELDS_TO_PEER = 4;

    /** One answer just after a yield may be chance. */
    private static final int SIGNS_OF_SHARING = 2;

    /** After so many waits it spins again, to learn whether the two have been parted. That is too seldom to set the 99th percentile. */
    private static final int WAITS_PER_TRIAL = 256;

    private int yields;
    private int signs;
    private int waitsWithoutSpin;

    /** Whether a wait that has lasted so long should yield rather than spin. */
    public boolean isDue(long waitedNanos) {
        return waitsWithoutSpin > 0 || waitedNanos >= SPIN_NANOS;
    }

    public void onYield() {
        yields++;
    }

    /** What was waited for has come, or the thread has stopped polling for it. */
    public void onWaitEnded() {
        if (waitsWithoutSpin > 0) {
            waitsWithoutSpin--;
        } else if (yields == 0 || yields > MOST_YIELDS_TO_PEER) {
            signs = 0;
        } else if (++signs >= SIGNS_OF_SHARING) {
            signs = SIGNS_OF_SHARING;
            waitsWithoutSpin = WAITS_PER_TRIAL;
        }
        yields = 0;
    }
}
