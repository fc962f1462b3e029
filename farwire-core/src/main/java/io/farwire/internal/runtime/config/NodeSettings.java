package io.farwire.internal.runtime.config;

import io.farwire.Transport;
import io.farwire.WaitPolicy;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** The settings of a node and its loops. */
public record NodeSettings(
        Optional<Integer> loops,
        boolean bindLoops,
        WaitPolicy waitPolicy,
        Duration spinTime,
        Set<Transport> transports,
        boolean nativeCalls,
        long poolIdle,
        Optional<Long> maxMemory,
        int maxConnections,
        int maxHandshakes) {
    private static final int MOST_AUTOMATIC_LOOPS = 16;

    /** The most loop threads on a machine with so many cores. Unless it is set, half are left to the application. */
    public int loopsOn(int cores) {
        return loops.orElse(Math.clamp(cores / 2, 1, MOST_AUTOMATIC_LOOPS));
    }
}
