package io.farwire.internal.handshake;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Connects to one address. A full listener cannot tell a slow client from a silent, unauthenticated peer, and may drop either. The
 * client is the one that comes back: after a random, growing pause, until {@code connect-timeout}.
 */
public final class RetryingConnect implements Handshake.Outcome {
    private static final long FIRST_BACKOFF_NANOS = 50_000_000;
    private static final long MAX_BACKOFF_NANOS = 1_000_000_000;

    private final HandshakeOffer offer;
    private final EventLoop loop;
    private final Handshake.Opener opener;
    private final boolean retries;
    private final Handshake.Outcome outcome;
    private final Timer backoff;
    private final RetryingTask report;
    private final long startedNanos;
    private @Nullable ClientHandshake handshake;
    private @Nullable Throwable failure;
    private long backoffNanos = FIRST_BACKOFF_NANOS;
    private int drops;
    private boolean agreed;

    /** @param retries false for a caller that has a quicker way out than waiting */
    public RetryingConnect(HandshakeOffer offer, Handshake.Opener opener, boolean retries, Handshake.Outcome outcome) {
        this.offer = offer;
        this.loop = offer.context().loop();
        this.opener = opener;
        this.retries = retries;
        this.outcome = outcome;
        this.backoff = new Timer(loop, this::start);
        this.report = new RetryingTask(loop, this::report);
        this.startedNanos = loop.nanoTime();
    }

    /** Never throws: the outcome hears of every failure. */
    public void start() {
        try {
            handshake = new ClientHandshake(offer, this);
            handshake.start(opener);
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    /** Gives up, unless it is over. */
    public void fail(Throwable cause) {
        if (failure == null && !agreed) {
            failure = cause;
            backoff.cancel();
            if (handshake == null) {
                report.schedule();
            } else {
                handshake.fail(cause);
            }
        }
    }

    @Override
    public void reached() {
        outcome.reached();
    }

    @Override
    public void agreed(HandshakeResult result) {
        outcome.agreed(result);
        agreed = true;
        handshake = null;
    }

    @Override
    public void failed(FarwireException cause) {
        if (failure == null && retries && Objects.requireNonNull(handshake).wasDropped()) {
            if (loop.nanoTime() - startedNanos < Deadlines.nanos(timeout())) {
                backoff.start(offer.random().nextLong(backoffNanos / 4, backoffNanos));
                backoffNanos = Math.min(2 * backoffNanos, MAX_BACKOFF_NANOS);
                drops++;
                handshake = null;
                return;
            }
            failure = droppedUntilTimeout();
        }
        failure = failure == null ? cause : failure;
        handshake = null;
        report.run();
    }

    private void report() {
        FarwireException cause = Failures.of(Objects.requireNonNull(failure));
        outcome.failed(drops > 0 && cause.code() == Code.TIMED_OUT ? droppedUntilTimeout() : cause);
    }

    private FarwireException droppedUntilTimeout() {
        return Failures.undelivered(
                Code.TIMED_OUT,
                "The listener let no handshake finish within %d ms (connect-timeout). It is at its max-handshakes, short of descriptors or memory, or not Farwire."
                        .formatted(timeout().toMillis()));
    }

    private Duration timeout() {
        return offer.settings().connectTimeout();
    }
}
