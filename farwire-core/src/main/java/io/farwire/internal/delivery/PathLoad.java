package io.farwire.internal.delivery;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The stripes that one card has in flight, and the rate at which it has been finishing them. */
final class PathLoad {
    private static final int CACHE_LINE = 64;
    private static final long STRIPE_NANOS = 2_000_000;

    private static final long SOLE_STRIPE_NANOS = 50_000_000;

    /** The work that a card may have before it. A ping waits behind that, and a slow card must not look like a silent one. */
    private static final long SOLE_BACKLOG_NANOS = 150_000_000;

    /** Only WRITEs on iWARP, which stay until a ping is answered, come near it. */
    private static final int MOST_SOLE_BYTES = 8 << 20;

    private static final int STRIPES_IN_FLIGHT = 4;

    /** How much of the past each new measurement keeps. */
    private static final double MEMORY = 7.0 / 8;

    /** A card that has been left out for this long gets another chance. */
    private static final long STALE_NANOS = 1_000_000_000;

    /** Oldest first. */
    final ArrayDeque<Striper.Stripe> stripes = new ArrayDeque<>(0);

    /** The one that the link has taken only part of. */
    Striper.@Nullable Stripe staging;

    private final int largest;

    /** Below this a stripe's time is mostly latency, and cutting it gains nothing. */
    private final int least;

    private long bytesInFlight;
    private double measuredBytes;
    private double measuredNanos;
    private long lastMeasured;

    PathLoad(int largestStripe) {
        largest = largestStripe;
        least = largestStripe / 32;
    }

    /** Whether a stripe's time says something about the rate. */
    boolean isWorthTiming(long bytes) {
        return bytes >= least;
    }

    boolean isIdle() {
        return stripes.isEmpty();
    }

    void add(Striper.Stripe stripe) {
        stripes.add(stripe);
        bytesInFlight += stripe.bytes();
    }

    void remove(Striper.Stripe stripe) {
        stripes.remove(stripe);
        bytesInFlight -= stripe.bytes();
    }

    /** Only the time for which it was the oldest stripe counts. */
    void measure(long bytes, long started, long now) {
        long from = measuredNanos > 0 && lastMeasured - started > 0 ? lastMeasured : started;
        lastMeasured = now;
        measuredBytes = MEMORY * measuredBytes + (double) bytes;
        measuredNanos = MEMORY * measuredNanos + (double) Math.max(1, now - from);
    }

    /** A slow card takes small stripes, so that no transfer waits long for it. */
    int stripeBytes() { // It grows by steps, since an idle link lets a first burst through faster than it can keep up.
        return measuredNanos == 0
                ? least
                : bytesIn(STRIPE_NANOS, Math.clamp((long) measuredBytes / 4, least, largest / 4));
    }

    /** For a transfer that no other card shares. */
    int soleStripeBytes() {
        return measuredNanos == 0 ? largest / 8 : bytesIn(SOLE_STRIPE_NANOS, largest);
    }

    /** Whether it takes more of such a transfer now. */
    boolean hasSoleSpace(long bytes) {
        int most = !isWorthTiming(bytes)
                ? MOST_SOLE_BYTES
                : measuredNanos == 0 ? largest / 8 : bytesIn(SOLE_BACKLOG_NANOS, MOST_SOLE_BYTES);
        return staging == null && bytesInFlight < most;
    }

    private int bytesIn(long nanos, int most) {
        return Math.clamp((long) ((double) nanos * measuredBytes / measuredNanos), least, most) & -CACHE_LINE;
    }

    boolean isFull() {
        return staging != null || bytesInFlight >= (long) STRIPES_IN_FLIGHT * stripeBytes();
    }

    /** Whether it should be given a stripe just to learn its rate. */
    boolean needsTrial(long now) {
        return isIdle() && (measuredNanos == 0 || now - lastMeasured > STALE_NANOS);
    }

    /** When it would finish so many more bytes. Infinite until its rate is known. */
    double nanosToFinish(long bytes) {
        return measuredNanos == 0
                ? Double.POSITIVE_INFINITY
                : (double) (bytesInFlight + bytes) * measuredNanos / measuredBytes;
    }
}
