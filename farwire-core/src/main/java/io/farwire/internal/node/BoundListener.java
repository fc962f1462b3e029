package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Quota;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.LoopFuture;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A listener: its door on one loop, and the bounds on the handshakes and connections that come through it. */
final class BoundListener implements Listener, Resident {
    /** Only the oldest are looked at, so that making room costs the same however high the limit is. */
    private static final int STRANGERS_COMPARED = 256;

    private final Home home;
    private final Supplier<Home> placement;
    private final Address address;
    private final Meeting.Door door;
    private final Acceptor acceptor;
    private final Config config;
    private final Quota seats;
    private final Set<Visit> visits = new LinkedHashSet<>();
    /** Connections for {@link #accept()}, and last the cause, which each taker puts back for the next. */
    private final LinkedTransferQueue<Object> waiting = new LinkedTransferQueue<>();

    private final CompletableFuture<FarwireException> closed;
    private volatile boolean closing;
    private boolean ended;

    private BoundListener(Home home, Supplier<Home> placement, Address asked, Meeting.Door door, Acceptor acceptor) {
        this.home = home;
        this.closed = new LoopFuture<>(home.loop);
        this.placement = placement;
        this.address = new Address(asked.scheme(), asked.host(), door.address().getPort());
        this.door = door;
        this.acceptor = acceptor;
        this.config = home.node.context.config();
        this.seats = new Quota(config.get(Keys.MAX_CONNECTIONS));
    }

    /** Any thread. {@code placement} picks the loop for each connection. */
    static Listener bind(Home home, Supplier<Home> placement, Address address, Acceptor acceptor)
            throws FarwireException {
        Objects.requireNonNull(acceptor);
        Meeting.Door door = home.node
                .transports
                .meeting(address.scheme())
                .bind(Transports.resolve(address).getFirst());
        BoundListener listener = new BoundListener(home, placement, address, door, acceptor);
        if (!home.loop.submit(listener::open)) {
            door.close();
            throw FarwireNode.closedFailure();
        }
        return listener;
    }

    private void open() {
        if (ended || !home.admit(this)) {
            abort();
        } else {
            door.open(home.loop, this::onArrival, this::end);
        }
    }

    private void onArrival(Meeting.Arrival arrival) {
        try {
            if (makeRoom()) {
                Visit visit = new Visit(this, placement.get(), acceptor, arrival);
                synchronized (visits) {
                    visits.add(visit);
                }
                visit.start();
                return;
            }
        } catch (IllegalStateException | UncheckedIOException noLoop) {
            // The node is closing, or has no descriptor left for another loop.
        }
        arrival.discard();
    }

    /**
     * At the limit a stranger makes way: the oldest, of the host that has the most. How far it has come does not count,
     * since anyone can come that far. So a flood pushes out its own sockets, and a client on the flood's own host has
     * until the rest of the places have changed hands.
     */
    private boolean makeRoom() {
        synchronized (visits) {
            if (visits.size() < config.get(Keys.MAX_HANDSHAKES)) {
                return true;
            }
            Optional<Visit> loser = visits.stream()
                    .filter(visit -> !visit.isAccepted())
                    .limit(STRANGERS_COMPARED)
                    .collect(Collectors.groupingBy(Visit::host, LinkedHashMap::new, Collectors.toList()))
                    .values()
                    .stream()
                    .max(Comparator.comparingInt(List::size))
                    .map(List::getFirst);
            loser.ifPresent(visits::remove);
            loser.ifPresent(Visit::dismiss);
            return loser.isPresent();
        }
    }

    void visitEnded(Visit visit) {
        synchronized (visits) {
            visits.remove(visit);
        }
    }

    void takeSeat() throws FarwireException {
        if (waiting.size() >= seats.limit() || !seats.tryTake()) {
            throw new FarwireException(
                    Code.LIMIT,
                    "It has " + seats.limit() + " connections. Try again later, or raise its max-connections.");
        }
    }

    void freeSeat() {
        seats.giveBack();
    }

    void offer(Connection connection) {
        waiting.add(connection);
        if (closing && waiting.remove(connection)) {
            connection.abort();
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
        Object next = waiting.poll(Deadlines.nanos(timeout), TimeUnit.NANOSECONDS);
        if (next instanceof Connection connection) {
            return connection;
        }
        if (next instanceof FarwireException cause) {
            waiting.add(cause);
            throw Failures.rethrown(cause);
        }
        throw new FarwireException(Code.TIMED_OUT, "No peer connected within " + timeout.toMillis() + " ms.");
    }

    @Override
    public CompletableFuture<FarwireException> closed() {
        return closed.copy();
    }

    @Override
    public void close() {
        closing = true;
        if (home.loop.inLoop()) {
            abort();
        } else if (home.loop.submit(this::abort) && home.node.isDriven(home) && home.node.mayBlock()) {
            Failures.awaitQuietly(closed, Deadlines.nanos(config.get(Keys.CLOSE_TIMEOUT)));
        }
    }

    @Override
    public void abort() {
        end(new FarwireException(Code.CLOSED, "The listener is closed."));
    }

    private void end(FarwireException cause) {
        if (ended) {
            return;
        }
        ended = true;
        closing = true;
        door.close();
        synchronized (visits) {
            visits.stream().filter(visit -> !visit.isAccepted()).forEach(Visit::dismiss);
        }
        for (Object next = waiting.poll(); next != null; next = waiting.poll()) {
            ((Connection) next).abort();
        }
        waiting.add(cause);
        home.leave(this);
        closed.complete(cause);
    }

    @Override
    public String toString() {
        return "the listener on " + address;
    }
}
