package io.farwire.internal.node;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.config.Keys;
import io.farwire.internal.handshake.ClientHandshake;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.line.Failures;
import io.farwire.internal.loop.LoopFuture;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import io.farwire.internal.wire.Verdicts;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One connect: resolves the name, then tries each of its addresses until a handshake succeeds, within one deadline. */
final class Dial implements Resident, Handshake.Outcome {
    /** The failures that say nothing about a host's other addresses. */
    private static final Set<Code> OF_ONE_ADDRESS =
            Set.of(Code.REFUSED, Code.UNREACHABLE, Code.NO_ROUTE, Code.BAD_ADDRESS);

    private final Home home;
    private final Address address;
    private final Handler handler;
    private final Terms terms;
    private final Timer deadline;
    private final CompletableFuture<Connection> result;
    private Iterator<InetSocketAddress> untried = Collections.emptyIterator();
    private @Nullable ClientHandshake handshake;
    private boolean over;

    private Dial(Home home, Address address, Handler handler, byte[] greeting) {
        Transports transports = home.node.transports;
        this.home = home;
        this.result = new LoopFuture<>(home.loop);
        this.address = address;
        this.handler = Objects.requireNonNull(handler);
        this.terms = transports.terms(address.scheme(), home.loop, transports.greeting(greeting));
        this.deadline = new Timer(home.loop, this::timeOut);
    }

    /** Any thread. */
    static CompletableFuture<Connection> start(Home home, Address address, Handler handler, byte[] greeting) {
        Dial dial = new Dial(home, address, handler, greeting);
        if (!home.loop.submit(dial::begin)) {
            dial.result.completeExceptionally(FarwireNode.closedFailure());
        }
        var _ = dial.result.whenComplete((_, failure) -> {
            if (failure != null) {
                home.loop.submit(dial::abort);
            }
        });
        return dial.result;
    }

    /** Waits for a connect, and leaves no connection behind if interrupted. */
    static Connection await(CompletableFuture<Connection> connected) throws FarwireException, InterruptedException {
        try {
            // A loop's owner comes here unfinished only when interrupted, and the future would refuse it the wait.
            if (!connected.isDone() && Thread.interrupted()) {
                throw new InterruptedException();
            }
            return Failures.await(connected);
        } catch (InterruptedException interrupted) {
            if (!connected.cancel(false) && !connected.isCompletedExceptionally()) {
                connected.resultNow().abort();
            }
            throw interrupted;
        }
    }

    private void begin() {
        if (!home.admit(this)) {
            abort();
            return;
        }
        deadline.start(timeout());
        terms.node().workers().execute(() -> {
            try {
                List<InetSocketAddress> resolved = Transports.resolve(address);
                home.loop.submit(() -> {
                    untried = resolved.iterator();
                    tryNext();
                });
            } catch (FarwireException unknown) {
                home.loop.submit(() -> giveUp(unknown));
            }
        });
    }

    private void tryNext() {
        if (!over) {
            InetSocketAddress target = untried.next();
            handshake = new ClientHandshake(terms, this);
            handshake.start((context, receiver) ->
                    home.node.transports.meeting(address.scheme()).dial(context, target, receiver));
        }
    }

    @Override
    public void agreed(Agreement agreement) {
        handshake = null;
        Connection connection = home.open(terms, agreement, handler, () -> {});
        finish();
        if (!result.complete(connection)) {
            connection.abort();
        }
    }

    @Override
    public void failed(FarwireException cause) {
        handshake = null;
        if (untried.hasNext() && OF_ONE_ADDRESS.contains(cause.code())) {
            tryNext();
        } else {
            giveUp(cause);
        }
    }

    private Duration timeout() {
        return terms.node().config().get(Keys.CONNECT_TIMEOUT);
    }

    private void timeOut() {
        giveUp(Failures.undelivered(
                Code.TIMED_OUT,
                "%s did not complete a handshake within %d ms. Check that Farwire listens there and that no firewall drops the packets, or raise connect-timeout."
                        .formatted(address, timeout().toMillis())));
    }

    @Override
    public void abort() {
        if (!over) {
            giveUp(FarwireNode.closedFailure());
        }
    }

    private void giveUp(FarwireException cause) {
        untried = Collections.emptyIterator();
        if (handshake != null) {
            handshake.fail(cause);
        } else {
            finish();
            result.completeExceptionally(Verdicts.failure(
                    cause.code(),
                    cause.getMessage(),
                    cause.getCause(),
                    true,
                    cause.peerLimits().orElse(null)));
        }
    }

    private void finish() {
        over = true;
        deadline.cancel();
        home.leave(this);
    }
}
