package io.farwire.internal.handshake;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Failures;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Connects to one address. A full listener cannot tell a slow client from a silent stranger, and may drop either. The
 * client is the one that comes back: after a random, growing pause, until {@code connect-timeout}.
 */
public final class Connector implements Handshake.Outcome {
    private static final long FIRST_BACKOFF_NANOS = 50_000_000;
    private static final long MAX_BACKOFF_NANOS = 1_000_000_000;

    private final Terms terms;
    private final EventLoop loop;
    private final Handshake.Opener opener;
    private final boolean retries;
    private final Handshake.Outcome outcome;
    private final Timer backoff;
    private final Cleanup report;
    private final long startedNanos;
    private @Nullable ClientHandshake handshake;
    private @Nullable Throwable failure;
    private long backoffNanos = FIRST_BACKOFF_NANOS;
    private int drops;
    private boolean agreed;

    /** @param retries false for a caller that has a quicker way out than waiting */
    public Connector(Terms terms, Handshake.Opener opener, boolean retries, Handshake.Outcome outcome) {
        this.terms = terms;
        this.loop = terms.context().loop();
        this.opener = opener;
        this.retries = retries;
        this.outcome = outcome;
        this.backoff = new Timer(loop, this::start);
        this.report = new Cleanup(loop, this::report);
        this.startedNanos = loop.nanoTime();
    }

    /** Never throws: the outcome hears of every failure. */
    public void start() {
        try {
            handshake = new ClientHandshake(terms, this);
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
    public void agreed(Agreement agreement) {
        outcome.agreed(agreement);
        agreed = true;
        handshake = null;
    }

    @Override
    public void failed(FarwireException cause) {
        if (failure == null && retries && Objects.requireNonNull(handshake).wasDropped()) {
            if (loop.nanoTime() - startedNanos < Deadlines.nanos(timeout())) {
                backoff.start(terms.node().random().nextLong(backoffNanos / 4, backoffNanos));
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
        return terms.node().config().get(Keys.CONNECT_TIMEOUT);
    }
}
