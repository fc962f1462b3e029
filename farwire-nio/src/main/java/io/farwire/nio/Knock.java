package io.farwire.nio;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.os.Epoll;
import io.farwire.internal.os.EpollPoller;
import io.farwire.internal.os.Interest;
import io.farwire.internal.os.OsException;
import io.farwire.internal.os.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A client's try at an upgrade. It announces its TCP address at a side door, connects by TCP as always, returns the
 * server's {@link Token}, and is told that it has been accepted. It never writes to the TCP socket, so whatever goes
 * wrong, that is still good for a plain connection. The loop runs all but what says otherwise.
 */
final class Knock extends SideEnd implements Dialling, Pollable {
    /** A program that gives up after this long will do so again, unless the door is remembered as silent. */
    private static final long SUSPICIOUS_NANOS = 500_000_000;

    private record Door(
            Meeting meeting, Transport transport, @Nullable InetSocketAddress from) {}

    private final SocketChannel tcp;
    private final int descriptor;
    private final Ends ends;
    private final long patienceNanos;
    private final long startNanos = System.nanoTime();
    private final Announcement announcement;
    private final Token token;
    private final Queue<Door> untried;
    private final Timer deadline;
    private @Nullable Interest interest;
    private boolean connecting;
    private boolean connected;
    private boolean proved;
    private boolean over;

    // The outcome, for any thread.
    private volatile @Nullable UpgradedConduit upgraded;
    private volatile @Nullable PlainDialling plain;
    private volatile @Nullable IOException failure;
    private volatile @Nullable Duration absence;

    private Knock(Exchange exchange, SocketChannel tcp, Ends ends, Queue<Door> doors, Watchers watchers, long patience)
            throws IOException {
        super(exchange, watchers);
        this.tcp = tcp;
        this.descriptor = KernelSocket.of(tcp).descriptor();
        this.ends = ends;
        this.untried = doors;
        this.patienceNanos = Math.min(patience, Deadlines.nanos(exchange.config.get(Keys.UPGRADE_TIMEOUT)));
        announcement = new Announcement(ends, randomBytes(Token.CHALLENGE_BYTES));
        token = new Token(announcement.challenge());
        deadline = new Timer(loop.events, () -> distrust("The side door did not answer within upgrade-timeout."));
    }

    /**
     * For the program's thread.
     *
     * @throws IOException with the reason, if there is no door to try
     */
    static Knock start(Exchange exchange, SocketChannel tcp, InetSocketAddress to, Watchers watchers, long patience)
            throws IOException {
        InetSocketAddress bound = (InetSocketAddress) tcp.getLocalAddress();
        InetAddress source =
                bound == null || bound.getAddress().isAnyLocalAddress() ? sourceFor(to) : bound.getAddress();
        Queue<Door> doors = doors(exchange, new Ends(new InetSocketAddress(source, 0), to));
        if (bound == null) {
            tcp.bind(new InetSocketAddress(source, 0));
        }
        Ends ends = new Ends(new InetSocketAddress(source, tcp.socket().getLocalPort()), to);
        Knock knock = new Knock(exchange, tcp, ends, doors, watchers, patience);
        watchers.watch(knock);
        var _ = knock.loop.events.submit(knock::tryNextDoor);
        return knock;
    }

    /** Connecting a datagram socket asks the kernel for its route, and sends nothing. */
    private static InetAddress sourceFor(InetSocketAddress to) throws IOException {
        try (DatagramChannel probe = FarwireSelectorProvider.jdkProvider().openDatagramChannel()) {
            return ((InetSocketAddress) probe.connect(to).getLocalAddress()).getAddress();
        }
    }

    private static Queue<Door> doors(Exchange exchange, Ends ends) throws IOException {
        Queue<Door> doors = new ArrayDeque<>();
        if (ends.areOnOneHost() && exchange.options.allows(Transport.SHM)) {
            doors.add(new Door(exchange.keeper().localMeeting, Transport.SHM, null));
        }
        String objection =
                SideDoors.objectionToCard(exchange.options, ends.remote().getAddress());
        if (objection == null) {
            doors.add(new Door(exchange.keeper().node.cardMeeting(), Transport.RDMA, ends.local()));
        } else if (doors.isEmpty()) {
            throw new IOException(objection);
        }
        return doors;
    }

    private void tryNextDoor() {
        if (over) {
            return;
        }
        Door door = untried.remove();
        deadline.start(patienceNanos);
        var _ = loop.hosted.dial(
                (context, receiver) -> door.meeting.dial(context, door.from, ends.remote(), receiver),
                new HostedLoop.Wishes(door.transport, null),
                announcement.encode(),
                this,
                cause -> onRefusal(door, cause));
    }

    private void onRefusal(Door door, FarwireException cause) {
        if (untried.isEmpty()) {
            if (!over) {
                absence = door.transport == Transport.RDMA ? Absences.AFTER_REFUSAL : Absences.AFTER_LOCAL_REFUSAL;
            }
            giveUp(cause.code() == Code.REFUSED ? "The peer has no side door." : cause.getMessage());
        } else {
            tryNextDoor();
        }
    }

    @Override
    public void onOpen(Connection opened) {
        super.onOpen(opened);
        deadline.cancel();
        if (over) {
            hangUp();
        } else if (!Announcement.isAnswer(opened.greeting())) {
            distrust("Something else listens at the side door.");
        } else {
            try {
                connectByTcp();
                interest = poller().register(descriptor, (_, _) -> onTcpReady());
                interest.wantWritable(true);
            } catch (OsException refusal) {
                giveUp(String.valueOf(refusal.getMessage()));
            } catch (IOException cause) {
                fail(cause);
            }
        }
    }

    private void connectByTcp() throws IOException {
        if (!connecting) {
            connecting = true;
            tcp.connect(ends.remote());
        }
    }

    private void onTcpReady() {
        Sockets calls = poller().sockets();
        if (!connected) {
            if (!calls.isConnected(descriptor)) {
                giveUp("The TCP connect failed.");
                return;
            }
            connected = true;
            Objects.requireNonNull(interest).wantWritable(false);
            deadline.start(patienceNanos);
        }
        try {
            byte[] secret = token.takeFrom(descriptor, calls);
            if (secret != null && secret.length == 0) {
                distrust("The side door belongs to another process than the TCP socket does.");
            } else if (secret != null) {
                // The server is genuine, and either accepts or hangs up, however long it may pause.
                proved = true;
                stopWatching();
                sendFirstMessage(secret);
            }
        } catch (IOException cause) {
            fail(cause);
        }
    }

    @Override
    void onFirstMessage(Message message) {
        if (!proved) {
            distrust("The side door spoke out of turn.");
        } else if (!over) {
            over = true;
            upgraded = upgrade(tcp);
            loop.noteChange();
        }
    }

    private void distrust(String reason) {
        if (!over) {
            exchange.absences.note(ends.remote(), reason, Absences.AFTER_SILENCE);
        }
        giveUp(reason);
    }

    @Override
    void giveUp(String reason) {
        if (over) {
            return;
        }
        Token lateToken = connecting && !proved ? token : null;
        try {
            connectByTcp();
        } catch (IOException cause) {
            fail(cause);
            return;
        }
        end();
        plain = new PlainDialling(new PlainConduit(tcp, reason, lateToken));
        loop.watchers.watch(KernelSocket.of(tcp));
    }

    private void fail(IOException cause) {
        end();
        failure = cause;
        loop.noteChange();
    }

    private void end() {
        over = true;
        stopWatching();
        hangUp();
    }

    private void stopWatching() {
        deadline.cancel();
        if (interest != null) {
            interest.close();
            interest = null;
        }
    }

    private EpollPoller poller() {
        return (EpollPoller) loop.events.poller();
    }

    /** Any thread. */
    @Override
    public int events() {
        return failure != null ? Epoll.TROUBLE : upgraded != null ? Epoll.OUT : 0;
    }

    /** For the program's thread. */
    @Override
    public @Nullable Conduit finish() throws IOException {
        IOException cause = failure;
        if (cause != null) {
            throw cause;
        }
        PlainDialling fallback = plain;
        if (fallback == null) {
            UpgradedConduit conduit = upgraded;
            return conduit != null && tcp.finishConnect() ? conduit : null;
        }
        Conduit conduit = fallback.finish();
        Duration span = absence;
        if (conduit != null && span != null) {
            // Only now: a server that is down may come back with its door.
            exchange.absences.note(ends.remote(), fallback.conduit().reason, span);
        }
        return conduit;
    }

    /** Any thread. */
    @Override
    public void cancel() throws IOException {
        loop.enter();
        try {
            if (!over) {
                if (deadline.isRunning() && System.nanoTime() - startNanos > SUSPICIOUS_NANOS) {
                    exchange.absences.note(ends.remote(), "The side door was slow to answer.", Absences.AFTER_REFUSAL);
                }
                end();
            }
        } finally {
            loop.leave();
        }
        UpgradedConduit conduit = upgraded;
        PlainDialling fallback = plain;
        if (conduit != null) {
            conduit.close();
        } else if (fallback != null) {
            fallback.cancel();
        }
    }
}
