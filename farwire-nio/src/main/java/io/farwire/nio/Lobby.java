package io.farwire.nio;

import io.farwire.Transport;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.os.Epoll;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections of a server with side doors, from the kernel's backlog to the program's {@code accept}. The keeper
 * takes them in as they come, since a client's connect must succeed whether or not the program is accepting, and an
 * announced one is not ready until it has been proved. Any thread.
 */
final class Lobby implements Pollable {
    /** A connection that the program can accept, with the watchers that its loop knows. */
    record Seat(Conduit conduit, Watchers watchers) {}

    private final Exchange exchange;
    private final Keeper keeper;
    private final ServerSocketChannel tcp;
    private final Watchers watchers;
    private final int capacity;
    private final Signal reconsider;
    private final Queue<Seat> seats = new ArrayDeque<>();
    private final Set<Guest> guests = new HashSet<>();
    private final Map<Ends, Guest> expected = new HashMap<>();
    private @Nullable IOException failure;
    private boolean closed;
    private volatile boolean ready;
    /** The keeper's alone. */
    private Poller.@Nullable Watch watch;

    Lobby(Exchange exchange, Keeper keeper, ServerSocketChannel tcp, Watchers watchers) {
        this.exchange = exchange;
        this.keeper = keeper;
        this.tcp = tcp;
        this.watchers = watchers;
        capacity = exchange.config.get(Keys.MAX_HANDSHAKES);
        reconsider = new Signal(keeper.loop, this::watchIfRoomy);
    }

    /** Once the TCP socket listens. */
    void open() {
        reconsider.raise();
    }

    @Override
    public int events() {
        return ready ? Epoll.IN : 0;
    }

    /** The next connection, or null. */
    synchronized @Nullable Seat take() throws IOException {
        if (seats.isEmpty()) {
            pull();
        }
        if (!isRoomy()) {
            reconsider.raise();
        }
        Seat seat = seats.poll();
        IOException cause = seat == null ? failure : null;
        failure = seat == null ? null : failure;
        ready = !seats.isEmpty() || failure != null;
        if (cause != null) {
            throw cause;
        }
        return seat;
    }

    private boolean isRoomy() {
        return !closed && failure == null && seats.size() < capacity;
    }

    /** A client that was promised a token has to get it, even if the lobby has filled since. */
    private boolean mayPull() {
        return isRoomy() || (!closed && failure == null && !expected.isEmpty() && seats.size() < 2 * capacity);
    }

    private synchronized void watchIfRoomy() {
        if (mayPull() && watch == null) {
            watch = keeper.loop.poller().watch(KernelSocket.of(tcp).descriptor(), () -> {
                pull();
                watchIfRoomy();
            });
        } else if (!mayPull() && watch != null) {
            watch.close();
            watch = null;
        }
    }

    private synchronized void pull() {
        try {
            for (SocketChannel accepted; mayPull() && (accepted = tcp.accept()) != null; ) {
                accepted.configureBlocking(false);
                Guest guest = expected.remove(Ends.of(accepted));
                if (guest == null || !guest.meet(accepted)) {
                    seatPlain(accepted, "The client is plain, or its own log says why not.");
                }
            }
        } catch (IOException cause) {
            // As when descriptors run out. The program hears of it, and the next accept tries again.
            failure = cause;
            announce();
        }
    }

    /** For the keeper. */
    synchronized void onArrival(Meeting.Arrival arrival, Transport transport) {
        if (!isRoomy() || guests.size() >= capacity) {
            arrival.discard();
            return;
        }
        try {
            Guest guest = new Guest(exchange, this, transport);
            guests.add(guest);
            guest.admit(arrival);
        } catch (IOException _) {
            arrival.discard();
        }
    }

    /** A later announcement replaces an earlier one, whose client has let go of the port. */
    synchronized boolean expect(Ends ends, Guest guest) {
        if (isRoomy()) {
            expected.put(ends, guest);
        }
        return isRoomy();
    }

    synchronized void dismiss(Guest guest, @Nullable Ends ends) {
        guests.remove(guest);
        expected.remove(ends, guest);
    }

    void seatPlain(SocketChannel accepted, String reason) {
        seat(new PlainConduit(accepted, reason, null), new Watchers());
    }

    synchronized void seat(Conduit conduit, Watchers its) {
        if (closed) {
            // Not here, where the conduit's own loop may be in the middle of a turn.
            var _ = keeper.loop.submit(conduit::reset);
        } else {
            seats.add(new Seat(conduit, its));
            announce();
        }
    }

    private void announce() {
        ready = true;
        watchers.alert();
    }

    /** For the keeper, before the TCP socket is closed. */
    void close() {
        List<Seat> unaccepted;
        synchronized (this) {
            closed = true;
            watchIfRoomy();
            guests.forEach(Guest::turnAway);
            unaccepted = List.copyOf(seats);
            seats.clear();
        }
        unaccepted.forEach(seat -> seat.conduit.reset());
    }
}
