package io.farwire.sim;

import java.time.Duration;

/**
 * A model of speed, in place of the random delays that look for races. Each cable carries its rate in both directions. A loop pays
 * for each post and each completion, for the card's share of the work and Farwire's together, and copies nothing else.
 */
public record LinkTiming(long bitsPerSecond, Duration roundTrip) {
    static final long DOORBELL_NANOS = 100;
    static final long REQUEST_NANOS = 50;
    static final long COMPLETION_NANOS = 50;

    /** What a firmware command or a blocking call costs. */
    static final Duration SLOW_CALL = Duration.ofMillis(2);

    /** Of RoCE v2: Ethernet with its preamble and gap, IPv4, UDP, the transport's header and both checksums. */
    private static final int PACKET_OVERHEAD_BYTES = 82;

    long oneWayNanos() {
        return roundTrip.toNanos() / 2;
    }

    /** How long a request keeps the cable busy. */
    double nanosFor(long bytes, int mtuBytes) {
        long packets = Math.max(1, Math.ceilDiv(bytes, mtuBytes));
        return (bytes + packets * PACKET_OVERHEAD_BYTES) * 8e9 / (double) bitsPerSecond;
    }
}
