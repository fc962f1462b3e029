package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.blocking.AcceptQueue;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.transport.Bootstrap;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A listener: its endpoint on one loop, and the bounds on the handshakes and connections that come through it. */
final class BoundListener implements Listener, LoopResource {
    private static final FailureLog TURNED_AWAY = FailureLog.debug("A listener turned a peer away.");

    private static final FailureLog NOT_QUEUED = FailureLog.debug("A connection could not be queued, and was aborted.");

    private final NodeLoop nodeLoop;
    private final Supplier<NodeLoop> placement;
    private final Address address;
    private final Bootstrap.ServerEndpoint endpoint;
    private final FarwireNode node;
    private final EventLoop loop;
    private final Transports transports;
    private final Duration closeTimeout;
    private final Quota connections;
    private final HandshakeTable handshakes;
    private final AcceptQueue<Connection> waiting = new AcceptQueue<>(Connection::abort);
    private final CompletableFuture<FarwireException> closed;
    private final RetryingTask cleanup;
    /** Null once the listener has ended, so that it keeps none of the application's objects alive. */
    private volatile @Nullable Acceptor acceptor;

    private volatile @Nullable Throwable failure;

    private BoundListener(
            FarwireNode node,
            NodeLoop nodeLoop,
            Supplier<NodeLoop> placement,
            Transports transports,
            Config config,
            Address asked,
            Bootstrap.ServerEndpoint endpoint,
            Acceptor acceptor) {
        this.node = node;
        this.nodeLoop = nodeLoop;
        this.loop = nodeLoop.eventLoop();
        this.placement = placement;
        this.transports = transports;
        this.closeTimeout = config.connection().closeTimeout();
        this.address =
                new Address(asked.scheme(), asked.host(), endpoint.address().getPort());
        this.endpoint = endpoint;
        this.acceptor = acceptor;
        this.connections = new Quota(config.node().maxConnections());
        this.handshakes = HandshakeTable.of(endpoint, config.node().maxHandshakes());
        this.closed = new LoopFuture<>(loop);
        this.cleanup = new RetryingTask(loop, this::free);
    }

    /** Any thread. {@code placement} picks the loop for each connection. */
    static Listener bind(
            FarwireNode node,
            NodeLoop nodeLoop,
            Supplier<NodeLoop> placement,
            Transports transports,
            Config config,
            Address address,
            Acceptor acceptor)
            throws FarwireException {
        Objects.requireNonNull(acceptor);
        Bootstrap.ServerEndpoint endpoint = transports
                .bootstrap(address.scheme())
                .bind(Transports.resolve(address).getFirst());
        try {
            BoundListener listener =
                    new BoundListener(node, nodeLoop, placement, transports, config, address, endpoint, acceptor);
            if (!nodeLoop.eventLoop().submit(listener::open)) {
                throw FarwireNode.closedFailure();
            }
            return listener;
        } catch (FarwireException | RuntimeException | Error thrown) {
            endpoint.close();
            throw thrown;
        }
    }

    private void open() {
        try {
            if (failure != null || !nodeLoop.add(this)) {
                abort();
            } else {
                endpoint.open(loop, this::onIncoming, this::end);
                node.inventory().addListener(endpoint, address.toString());
            }
        } catch (RuntimeException | Error thrown) {
            end(thrown);
        }
    }

    private void onIncoming(Bootstrap.IncomingConnection incoming) {
        InboundHandshake inbound = null;
        boolean started = false;
        try {
            NodeLoop place = placement.get();

            HandshakeOffer offer = transports.offer(address.scheme(), place.eventLoop(), new byte[0], null, "");
            inbound = new InboundHandshake(place, offer, handshakes, incoming, new Admission());
            inbound.enterTable();
            started = place.eventLoop().submit(inbound::start);
        } catch (IllegalStateException | OutOfMemoryError thrown) {
            TURNED_AWAY.report(thrown);
        } finally {
            if (!started) {
                if (inbound != null) {
                    inbound.abandon();
                }
                incoming.discard();
            }
        }
    }

    /** One peer's claim on {@code max-connections}. */
    private final class Admission implements InboundHandshake.Owner {
        private boolean counted;

        @Override
        public Handler accept(Acceptor.Applicant peer) throws FarwireException {
            Acceptor current = acceptor;
            if (current == null) {
                throw peer.refuse("It is closing.");
            }
            counted = waiting.size() < connections.limit() && connections.tryAcquire();
            if (!counted) {
                throw new FarwireException(
                        Code.LIMIT,
                        "It has " + connections.limit()
                                + " connections. Try again later, or raise its max-connections.");
            }
            return current.accept(peer);
        }

        @Override
        public void opened(Connection connection, Handler handler) {
            try {
                if (Handler.blocking().equals(handler)) {
                    waiting.offer(connection);
                }
            } catch (OutOfMemoryError thrown) {
                NOT_QUEUED.report(thrown);
            }
        }

        @Override
        public void ended() {
            if (counted) {
                counted = false;
                connections.release();
            }
        }

        @Override
        public void failed(FarwireException cause) {
            ended();
            Log.debug(() -> "A handshake at " + address + " failed: " + cause.getMessage());
        }
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public Connection accept() throws FarwireException, InterruptedException {
        return accept(Deadlines.FOREVER);
    }

    @Override
    public Connection accept(Duration timeout) throws FarwireException, InterruptedException {
        if (timeout.isPositive()) {
            node.checkMayBlock();
        }
        Connection next = waiting.poll(Deadlines.nanos(timeout));
        if (next != null) {
            return next;
        }
        Throwable cause = failure;
        if (cause != null) {
            throw Failures.rethrown(Failures.of(cause));
        }
        throw new FarwireException(Code.TIMED_OUT, "No peer connected within " + timeout.toMillis() + " ms.");
    }

    @Override
    public CompletableFuture<FarwireException> closed() {
        return closed.copy();
    }

    @Override
    public void close() {
        if (loop.inLoop()) {
            abort();
        } else if (loop.submit(this::abort) && node.isDriven(nodeLoop) && node.mayBlock()) {
            Failures.awaitQuietly(closed, Deadlines.nanos(closeTimeout));
        }
    }

    @Override
    public void abort() {
        try {
            end(new FarwireException(Code.CLOSED, "The listener is closed."));
        } catch (OutOfMemoryError thrown) {
            end(thrown);
        }
    }

    private void end(Throwable cause) {
        if (failure == null) {
            failure = cause;
            cleanup.run();
        }
    }

    private void free() {
        endpoint.close();
        node.inventory().removeListener(endpoint);
        handshakes.evictUnauthenticatedPeers();
        acceptor = null;
        waiting.close();
        FarwireException cause = Failures.of(Objects.requireNonNull(failure));
        nodeLoop.remove(this);
        closed.complete(cause);
    }

    @Override
    public String toString() {
        return "the listener on " + address;
    }
}
