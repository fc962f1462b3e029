package io.farwire.nio;

import io.farwire.Transport;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.os.Epoll;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.Bootstrap;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The connections of a server with upgrade listeners, from the kernel's backlog to the program's {@code accept}. The progress thread
 * takes announced ones in as they come, since a client's connect must succeed whether or not the program is accepting.
 * Plain ones take no descriptor while they are in the backlog, so all but the next stay there if they can. Any thread.
 */
final class AcceptQueue implements PollTarget {
    /** Plain connections that were ahead of an announced one hold at most one part in this many of the descriptors. */
    private static final int PLAIN_PARTS = 64;

    private static final int FEWEST_PLAIN_SEATS = 2;
    private static final Duration RETRY = Duration.ofMillis(100);

    /** A connection that the program can accept, with the watchers that its loop knows. */
    record Seat(ChannelBackend conduit, Registrations watchers) {}

    private final ProviderContext exchange;
    private final ProgressThread keeper;
    private final ServerSocketChannel tcp;
    private final Registrations watchers;
    private final int capacity;
    private final CoalescingTask reconsider;
    private final Timer retry;
    private final Sockets calls = new Sockets();
    private final Queue<Seat> seats = new ArrayDeque<>();
    private final Set<ServerUpgrade> guests = new HashSet<>();
    private final Map<AddressPair, ServerUpgrade> expected = new HashMap<>();
    private int plainSeats;
    /** Whether the last accept failed, as when descriptors run out. Only the program's own accept tries again. */
    private boolean failed;

    private boolean closed;
    private volatile boolean ready;
    /** Only the progress thread changes it. */
    private Poller.@Nullable Watch watch;

    AcceptQueue(ProviderContext exchange, ProgressThread keeper, ServerSocketChannel tcp, Registrations watchers) {
        this.exchange = exchange;
        this.keeper = keeper;
        this.tcp = tcp;
        this.watchers = watchers;
        capacity = exchange.config.get(AllSettings.MAX_HANDSHAKES);
        reconsider = new CoalescingTask(keeper.loop, this::watchIfWanted);
        retry = new Timer(keeper.loop, this::watchIfWanted);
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
        try {
            failed = false;
            if (seats.isEmpty()) {
                pullFirst();
            }
            Seat seat = seats.poll();
            if (seat != null && seat.conduit instanceof TcpBackend) {
                plainSeats--;
            }
            return seat;
        } finally {
            ready = !seats.isEmpty() || failed;
            watchSoon();
        }
    }

    private void pullFirst() throws IOException {
        try {
            pull();
        } catch (IOException failure) {
            if (seats.isEmpty()) {
                throw failure;
            }
        }
    }

    private boolean hasAmpleSpace() {
        return !closed && !failed && seats.size() < capacity && !hasManyPlainSeats();
    }

    private boolean hasManyPlainSeats() {
        return plainSeats >= Math.clamp(exchange.budget.limit() / PLAIN_PARTS, FEWEST_PLAIN_SEATS, 2 * capacity);
    }

    private boolean wantsConnection() {
        return !closed && !failed && (seats.isEmpty() || !expected.isEmpty());
    }

    private void watchSoon() {
        if (watch == null && wantsConnection()) {
            reconsider.raise();
        }
    }

    private synchronized void watchIfWanted() {
        if (wantsConnection() && watch == null) {
            // If the kernel refuses the watch, the timer is left running.
            retry.start(RETRY);
            watch = keeper.loop.poller().watch(KernelSocket.of(tcp).descriptor(), this::onReadable);
            retry.cancel();
        } else if (!wantsConnection() && watch != null) {
            watch.close();
            watch = null;
        }
    }

    private synchronized void onReadable() {
        pullQuietly();
        watchIfWanted();
    }

    private void pullQuietly() {
        try {
            pull();
        } catch (IOException _) {
            // The program's accept meets the same failure, if it lasts.
        }
    }

    private void pull() throws IOException {
        try {
            for (SocketChannel accepted; wantsConnection() && (accepted = tcp.accept()) != null; ) {
                route(accepted);
                if (hasManyPlainSeats()) {
                    turnExpectedAway("The server has not been accepting its connections.");
                }
            }
        } catch (IOException failure) {
            failed = true;
            announce();
            turnExpectedAway(DescriptorBudget.SHORTAGE);
            throw failure;
        }
    }

    private void route(SocketChannel accepted) throws IOException {
        try {
            accepted.configureBlocking(false);
            exchange.budget.noteOpened(KernelSocket.of(accepted).descriptor());
            ServerUpgrade guest = expected.isEmpty() ? null : expected.remove(AddressPair.of(accepted));
            if (guest != null && !SynMark.isOn(accepted, calls)) {
                guest.turnAway("The connection that was announced is a plain one.");
                guest = null;
            }
            if (guest == null || !guest.meet(accepted)) {
                seatPlain(accepted, "The client is plain, or its own log says why not.");
            }
        } catch (IOException | RuntimeException | Error failure) {
            // The client must not be left with a connection that nobody has.
            try (accepted) {
                accepted.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
            throw failure;
        }
    }

    /** Their clients go on over TCP, and wait in the backlog as any other does. */
    private void turnExpectedAway(String reason) {
        expected.values().forEach(guest -> guest.turnAway(reason));
        expected.clear();
    }

    /** For the progress thread. */
    synchronized void onArrival(Bootstrap.IncomingConnection arrival, Transport transport) {
        boolean admitted = false;
        try {
            if (hasAmpleSpace() && guests.size() < capacity) {
                ServerUpgrade guest = new ServerUpgrade(exchange, this, transport);
                guest.admit(arrival);
                admitted = true;
                guests.add(guest);
            }
        } catch (IOException _) {
            // There are no descriptors for it, so its client stays on TCP.
        } finally {
            if (!admitted) {
                arrival.discard();
            }
        }
    }

    /** A later announcement replaces an earlier one, whose client has let go of the port. */
    synchronized boolean expect(AddressPair ends, ServerUpgrade guest) {
        if (!hasAmpleSpace()) {
            return false;
        }
        ServerUpgrade earlier = expected.put(ends, guest);
        if (earlier != null) {
            earlier.turnAway("Another client announced the same connection.");
        }
        watchSoon();
        return true;
    }

    /** For a guest whose client says that it has connected. Turns it away unless that connection has come here. */
    synchronized void checkArrived(AddressPair ends, ServerUpgrade guest) {
        pullQuietly();
        if (expected.remove(ends, guest)) {
            guest.turnAway("The client's TCP connection went to another socket.");
        }
    }

    synchronized void dismiss(ServerUpgrade guest, @Nullable AddressPair ends) {
        guests.remove(guest);
        expected.remove(ends, guest);
    }

    void seatPlain(SocketChannel accepted, String reason) {
        seat(new TcpBackend(accepted, reason, null), new Registrations());
    }

    synchronized void seat(ChannelBackend conduit, Registrations its) {
        if (closed) {
            // Not here, where the backend's own loop may be in the middle of an iteration.
            var _ = keeper.loop.submit(conduit::reset);
        } else {
            seats.add(new Seat(conduit, its));
            plainSeats += conduit instanceof TcpBackend ? 1 : 0;
            announce();
        }
    }

    private void announce() {
        ready = true;
        watchers.alert();
    }

    /** For the progress thread, before the TCP socket is closed. */
    void close() {
        List<Seat> unaccepted;
        synchronized (this) {
            closed = true;
            retry.cancel();
            watchIfWanted();
            guests.forEach(guest -> guest.turnAway("The server has closed."));
            unaccepted = List.copyOf(seats);
            seats.clear();
        }
        unaccepted.forEach(seat -> seat.conduit.reset());
    }
}
