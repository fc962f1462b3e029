package io.farwire.nio.internal.selector;

import io.farwire.WaitPolicy;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;

/**
 * Decides whether a wait starts by spinning. A spin that ends in a sleep was wasted, and where cores are scarce it has
 * delayed the very answer that it waited for. So each failure doubles the number of waits that go without.
 */
final class SpinPolicy {
    private static final int MAX_SKIPS = 256;

    private final WaitPolicy policy;
    private final long nanos;
    private int penalty;
    private int skips;

    SpinPolicy(SocketSettings config) {
        policy = config.waitPolicy();
        nanos = config.spinTime().toNanos();
    }

    /** How long the wait that starts now may spin. */
    long allowance() {
        if (policy == WaitPolicy.SLEEP || Thread.currentThread().isVirtual()) {
            return 0;
        }
        if (policy == WaitPolicy.SPIN) {
            return IoLoop.FOREVER_NANOS;
        }
        if (skips > 0) {
            skips--;
            return 0;
        }
        return nanos;
    }

    void succeeded() {
        penalty /= 2;
    }

    void failed() {
        skips = penalty;
        penalty = Math.min(2 * penalty + 1, MAX_SKIPS);
    }
}
