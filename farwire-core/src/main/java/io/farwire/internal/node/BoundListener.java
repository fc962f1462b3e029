package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.handshake.Cleanup;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Quota;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.LoopFuture;
import io.farwire.internal.session.BlockingStyle;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A listener: its door on one loop, and the bounds on the handshakes and connections that come through it. */
final class BoundListener implements Listener, Resident {
    private final Home home;
    private final Supplier<Home> placement;
    private final Address address;
    private final Meeting.Door door;
    private final Config config;
    private final Quota seats;
    private final HandshakeTable handshakes;
    private final AcceptQueue<Connection> waiting = new AcceptQueue<>(Connection::abort);
    private final CompletableFuture<FarwireException> closed;
    private final Cleanup cleanup;
    /** Null once the listener has ended, so that it keeps none of the application's objects alive. */
    private volatile @Nullable Acceptor acceptor;

    private volatile @Nullable Throwable failure;

    private BoundListener(Home home, Supplier<Home> placement, Address asked, Meeting.Door door, Acceptor acceptor) {
        this.home = home;
        this.closed = new LoopFuture<>(home.loop);
        this.placement = placement;
        this.address = new Address(asked.scheme(), asked.host(), door.address().getPort());
        this.door = door;
        this.acceptor = acceptor;
        this.config = home.node.context.config();
        this.seats = new Quota(config.get(Keys.MAX_CONNECTIONS));
        this.handshakes = HandshakeTable.of(door, config);
        this.cleanup = new Cleanup(home.loop, this::free);
    }

    /** Any thread. {@code placement} picks the loop for each connection. */
    static Listener bind(Home home, Supplier<Home> placement, Address address, Acceptor acceptor)
            throws FarwireException {
        Objects.requireNonNull(acceptor);
        Meeting.Door door = home.node
                .transports
                .meeting(address.scheme())
                .bind(Transports.resolve(address).getFirst());
        try {
            BoundListener listener = new BoundListener(home, placement, address, door, acceptor);
            if (!home.loop.submit(listener::open)) {
                throw FarwireNode.closedFailure();
            }
            return listener;
        } catch (FarwireException | RuntimeException | Error thrown) {
            door.close();
            throw thrown;
        }
    }

    private void open() {
        try {
            if (failure != null || !home.admit(this)) {
                abort();
            } else {
                door.open(home.loop, this::onArrival, this::end);
            }
        } catch (RuntimeException | Error thrown) {
            end(thrown);
        }
    }

    private void onArrival(Meeting.Arrival arrival) {
        Visit visit = null;
        boolean started = false;
        try {
            Home place = placement.get();
            Transports transports = home.node.transports;
            Terms terms = transports.terms(address.scheme(), place.loop, transports.greeting(new byte[0]));
            visit = new Visit(place, terms, handshakes, arrival, new Admission());
            visit.takePlace();
            started = place.loop.submit(visit::start);
        } catch (IllegalStateException | OutOfMemoryError thrown) {
            Log.debug("A listener turned a peer away.", thrown);
        } finally {
            if (!started) {
                if (visit != null) {
                    visit.abandon();
                }
                arrival.discard();
            }
        }
    }

    /** One peer's claim on {@code max-connections}. */
    private final class Admission implements Visit.Owner {
        private boolean seated;

        @Override
        public Handler accept(Acceptor.Applicant peer) throws FarwireException {
            Acceptor current = acceptor;
            if (current == null) {
                throw peer.refuse("It is closing.");
            }
            seated = waiting.size() < seats.limit() && seats.tryTake();
            if (!seated) {
                throw new FarwireException(
                        Code.LIMIT,
                        "It has " + seats.limit() + " connections. Try again later, or raise its max-connections.");
            }
            return current.accept(peer);
        }

        @Override
        public void opened(Connection connection, Handler handler) {
            try {
                if (handler == BlockingStyle.MARKER) {
                    waiting.offer(connection);
                }
            } catch (OutOfMemoryError thrown) {
                Log.debug("A connection could not be queued, and was aborted.", thrown);
            }
        }

        @Override
        public void ended() {
            if (seated) {
                seated = false;
                seats.giveBack();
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
            home.node.checkMayBlock();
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
        if (home.loop.inLoop()) {
            abort();
        } else if (home.loop.submit(this::abort) && home.node.isDriven(home) && home.node.mayBlock()) {
            Failures.awaitQuietly(closed, Deadlines.nanos(config.get(Keys.CLOSE_TIMEOUT)));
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
        door.close();
        handshakes.evictStrangers();
        acceptor = null;
        waiting.close();
        FarwireException cause = Failures.of(Objects.requireNonNull(failure));
        home.leave(this);
        closed.complete(cause);
    }

    @Override
    public String toString() {
        return "the listener on " + address;
    }
}
