package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import java.time.Duration;

/**
 * When a card sends a packet again, and how often. By default its last try comes after {@code idle-timeout}, so that the
 * heartbeats decide when a silent link has failed.
 *
 * @param ackTimeout the card waits 4.096 microseconds times two to this power. Zero would mean that it never retries
 * @param needsProbes whether that wait was stretched so far that a lost packet should be found sooner by other means
 */
public record RetryPolicy(int ackTimeout, int retries, boolean needsProbes) {
    /** 268 ms. */
    public static final int USUAL_ACK_TIMEOUT = 16;

    private static final long UNIT_NANOS = 4096;

    /** The field has three bits. */
    private static final int MOST_RETRIES = 7;

    public static RetryPolicy of(RouteSettings settings, DeviceInfo card) {
        int retries = settings.retries().orElse(MOST_RETRIES);
        Duration chosen = settings.ackTimeout().orElse(null);
        if (chosen != null) {
            return new RetryPolicy(Math.min(nearestExponent(chosen), card.longestAckTimeout()), retries, false);
        }
        if (retries == 0 || (retries == MOST_RETRIES && card.sevenRetriesAreEndless())) {
            return new RetryPolicy(USUAL_ACK_TIMEOUT, retries, false);
        }
        Duration outage = settings.idleTimeout();
        int exponent = outage.isZero() ? card.longestAckTimeout() : USUAL_ACK_TIMEOUT;
        while (exponent < card.longestAckTimeout() && retries * nanosOf(exponent) < outage.toNanos()) {
            exponent++;
        }
        return new RetryPolicy(exponent, retries, exponent > USUAL_ACK_TIMEOUT);
    }

    public static long nanosOf(int ackTimeout) {
        return UNIT_NANOS << ackTimeout;
    }

    private static int nearestExponent(Duration time) {
        double units = (double) time.toNanos() / UNIT_NANOS;
        return Math.clamp(Math.round(Math.log(units) / Math.log(2)), 1, DeviceInfo.LONGEST_ACK_TIMEOUT);
    }
}
