package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.AddressRace;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.RetryingTask;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connecting end of a handshake. It resolves the peer's name, and reports how the connect ended. */
final class Connector extends HandshakeDriver {

    /** Finds the ways to the peer, of which there is at least one. */
    interface Resolver {
        List<Handshake.Opener> resolve() throws FarwireException;
    }

    private final String peer;
    private final boolean retries;
    private final Consumer<Connection> onOpen;
    private final Consumer<FarwireException> onFailure;
    private final CoalescingTask resolved;
    private final RetryingTask report;

    /** Null once the connect is over, so that a future that is kept does not keep it. */
    private @Nullable Handler handler;

    private volatile List<Handshake.Opener> targets = List.of();
    private volatile @Nullable Throwable unresolved;
    private @Nullable AddressRace attempt;
    private @Nullable Throwable failure;
    private boolean over;

    /** @param retries whether it comes back to a listener that is full */
    Connector(
            NodeLoop nodeLoop,
            HandshakeOffer offer,
            String peer,
            boolean retries,
            Handler handler,
            Consumer<Connection> onOpen,
            Consumer<FarwireException> onFailure) {
        super(nodeLoop, offer);
        this.peer = peer;
        this.retries = retries;
        this.handler = handler;
        this.onOpen = onOpen;
        this.onFailure = onFailure;
        this.resolved = new CoalescingTask(offer.context().loop(), this::onResolved);
        this.report = new RetryingTask(offer.context().loop(), this::report);
    }

    /** Connects to one target at once, with no deadline. */
    void start(Handshake.Opener target) {
        try {
            if (joinLoop()) {
                targets = List.of(target);
                dial();
            } else {
                abort();
            }
        } catch (OutOfMemoryError thrown) {
            fail(thrown);
        }
    }

    /** Connects within {@code connect-timeout}, after {@code resolving} has run the resolver. */
    void start(Resolver resolver, Executor resolving) {
        try {
            if (joinLoop()) {
                startDeadline(false);
                resolving.execute(() -> resolve(resolver));
            } else {
                abort();
            }
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    /** Any thread. */
    private void resolve(Resolver resolver) {
        try {
            targets = resolver.resolve();
        } catch (FarwireException | RuntimeException | Error thrown) {
            unresolved = thrown;
        }
        resolved.raise();
    }

    private void onResolved() {
        Throwable thrown = unresolved;
        if (thrown != null) {
            fail(thrown);
        } else if (!over) {
            dial();
        }
    }

    private void dial() {
        try {
            AddressRace race = new AddressRace(offer(), targets, retries, this);
            race.start();
            attempt = race;
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    @Override
    public void agreed(HandshakeResult result) {
        Connection connection = open(result, Objects.requireNonNull(handler), () -> {});
        over = true;
        attempt = null;
        handler = null;
        onOpen.accept(connection);
    }

    @Override
    public void failed(FarwireException cause) {
        attempt = null;
        over = true;
        failure = cause;
        report.run();
    }

    @Override
    FarwireException timedOut() {
        return Failures.undelivered(
                Code.TIMED_OUT,
                "%s did not complete a handshake within %d ms. Check that Farwire listens there, that its log shows no shortage of descriptors, and that no firewall drops the packets; or raise connect-timeout."
                        .formatted(peer, connectTimeout().toMillis()));
    }

    @Override
    void fail(Throwable cause) {
        if (over) {
            return;
        }
        over = true;
        if (attempt != null) {
            attempt.fail(cause);
        } else {
            failure = cause;
            report.run();
        }
    }

    private void report() {
        FarwireException cause = Failures.of(Objects.requireNonNull(failure));
        FarwireException safeToRetry = new FarwireException(
                cause.code(),
                cause.getMessage(),
                cause.getCause(),
                true,
                cause.peerLimits().orElse(null));
        handler = null;
        finish();
        onFailure.accept(safeToRetry);
    }
}
