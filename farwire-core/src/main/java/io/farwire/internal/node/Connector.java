package io.farwire.internal.node;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.RetryingConnect;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Verdicts;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Bootstrap;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One connect: resolves the name, then tries each of its addresses until a handshake succeeds, within one deadline. */
final class Connector implements LoopResource, Handshake.Outcome {
    /** The failures that say nothing about a host's other addresses. */
    private static final Set<Code> OF_ONE_ADDRESS =
            Set.of(Code.REFUSED, Code.UNREACHABLE, Code.NO_ROUTE, Code.BAD_ADDRESS);

    private final NodeLoop nodeLoop;
    private final Address address;
    private final HandshakeOffer offer;
    private final Timer deadline;
    private final CompletableFuture<Connection> result;
    private final CoalescingTask resolved;
    private final CoalescingTask cancelled;
    private final RetryingTask cleanup;
    /** Null once the connect is over, so that a future that is kept does not keep it. */
    private @Nullable Handler handler;

    private volatile List<InetSocketAddress> targets = List.of();
    private volatile @Nullable Throwable unresolved;
    private int tried;
    private @Nullable RetryingConnect connector;
    private @Nullable Throwable failure;
    private boolean over;

    private Connector(NodeLoop nodeLoop, Address address, Handler handler, byte[] greeting) {
        Transports transports = nodeLoop.node.transports;
        this.nodeLoop = nodeLoop;
        this.result = new LoopFuture<>(nodeLoop.loop);
        this.address = address;
        this.handler = Objects.requireNonNull(handler);
        this.offer = transports.offer(address.scheme(), nodeLoop.loop, transports.greeting(greeting));
        this.deadline = new Timer(nodeLoop.loop, this::timeOut);
        this.resolved = new CoalescingTask(nodeLoop.loop, this::onResolved);
        this.cancelled = new CoalescingTask(nodeLoop.loop, this::abort);
        this.cleanup = new RetryingTask(nodeLoop.loop, this::report);
    }

    /** Any thread. */
    static CompletableFuture<Connection> start(NodeLoop nodeLoop, Address address, Handler handler, byte[] greeting) {
        Connector dial = new Connector(nodeLoop, address, handler, greeting);
        var _ = dial.result.whenComplete((_, failure) -> {
            if (failure != null) {
                dial.cancelled.raise();
            }
        });
        if (!nodeLoop.loop.submit(dial::begin)) {
            nodeLoop.neverAdmitted();
            dial.result.completeExceptionally(FarwireNode.closedFailure());
        }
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
        try {
            if (!nodeLoop.add(this)) {
                nodeLoop.neverAdmitted();
                abort();
                return;
            }
            deadline.start(timeout());
            if (isLiteral(address.host())) {
                resolve();
            } else {
                offer.node().workers().execute(this::resolve);
            }
        } catch (RuntimeException | Error thrown) {
            giveUp(thrown);
        }
    }

    /** An IP address needs no name service, and so no thread. */
    private static boolean isLiteral(String host) {
        try {
            var _ = InetAddress.ofLiteral(host);
            return true;
        } catch (IllegalArgumentException name) {
            return false;
        }
    }

    /** Any thread. */
    private void resolve() {
        try {
            targets = Transports.resolve(address);
        } catch (FarwireException | RuntimeException | Error thrown) {
            unresolved = thrown;
        }
        resolved.raise();
    }

    private void onResolved() {
        Throwable thrown = unresolved;
        if (thrown != null) {
            giveUp(thrown);
        } else if (!over) {
            tryNext();
        }
    }

    private void tryNext() {
        try {
            InetSocketAddress target = targets.get(tried++);
            Bootstrap bootstrap = nodeLoop.node.transports.bootstrap(address.scheme());
            connector = new RetryingConnect(
                    offer, (context, receiver) -> bootstrap.dial(context, target, receiver), true, this);
            connector.start();
        } catch (FarwireException | RuntimeException | Error thrown) {
            giveUp(thrown);
        }
    }

    @Override
    public void agreed(HandshakeResult agreed) {
        Connection connection = nodeLoop.open(offer, agreed, Objects.requireNonNull(handler), () -> {});
        finish();
        if (!result.complete(connection)) {
            connection.abort();
        }
    }

    @Override
    public void failed(FarwireException cause) {
        connector = null;
        if (!over && tried < targets.size() && OF_ONE_ADDRESS.contains(cause.code())) {
            tryNext();
        } else {
            over = true;
            failure = cause;
            cleanup.run();
        }
    }

    private Duration timeout() {
        return offer.node().config().get(AllSettings.CONNECT_TIMEOUT);
    }

    private void timeOut() {
        try {
            giveUp(Failures.undelivered(
                    Code.TIMED_OUT,
                    "%s did not complete a handshake within %d ms. Check that Farwire listens there and that no firewall drops the packets, or raise connect-timeout."
                            .formatted(address, timeout().toMillis())));
        } catch (OutOfMemoryError thrown) {
            giveUp(thrown);
        }
    }

    @Override
    public void abort() {
        try {
            if (!over) {
                giveUp(FarwireNode.closedFailure());
            }
        } catch (OutOfMemoryError thrown) {
            giveUp(thrown);
        }
    }

    private void giveUp(Throwable cause) {
        if (over) {
            return;
        }
        over = true;
        if (connector != null) {
            connector.fail(cause);
        } else {
            failure = cause;
            cleanup.run();
        }
    }

    private void report() {
        FarwireException cause = Failures.of(Objects.requireNonNull(failure));
        FarwireException safeToRetry = Verdicts.failure(
                cause.code(),
                cause.getMessage(),
                cause.getCause(),
                true,
                cause.peerLimits().orElse(null));
        finish();
        result.completeExceptionally(safeToRetry);
    }

    private void finish() {
        over = true;
        connector = null;
        handler = null;
        deadline.cancel();
        nodeLoop.remove(this);
    }
}
