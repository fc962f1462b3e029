package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.PathStats;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The paths of one connection. It takes new ones in, chooses among them, and fences those that fail. */
final class PathSet {
    private static final int MOST_PATHS = 16;

    private final DeliverySettings settings;
    private final EventLoop loop;
    private final MemoryPool pool;
    private final Delivery.Owner owner;
    private final @Nullable PathFinder finder;
    private final SequencedSender sender;
    private final SequencedReceiver receiver;
    private final List<Path> live = new ArrayList<>(2);
    private final List<Path> cards = new ArrayList<>(1);
    /** Once the connection has closed, those that may still be reaching its memory. */
    private final List<Link> closedLinks = new ArrayList<>(0);

    private final Fences fences;
    private final Striper striper;
    private final Exposures exposures;
    private final PeerLiveness peer;
    private final PathMonitor monitor;
    private final PathLog log;
    private final Events events = new Events();
    private final Fields fields = new Fields();
    private final DeferredTask fencing = DeferredTask.of(this::advanceFences);
    private final DeferredTask flushing = DeferredTask.of(this::flushAll);
    private final DeferredTask catchingUp = DeferredTask.of(this::catchUp);

    private volatile Transport transport;
    private volatile @Nullable Link latestCard;

    private boolean recovering;

    /** Whether the owner has been told that the connection is lost, or has closed it. */
    private boolean over;

    /** @param finder null where no path can be replaced, so that any failure ends the connection */
    PathSet(
            DeliverySettings settings,
            LinkContext context,
            MemoryPool pool,
            SequencedSender sender,
            @Nullable PathFinder finder,
            Delivery.Owner owner) {
        this.settings = settings;
        this.loop = context.loop();
        this.pool = pool;
        this.sender = sender;
        this.finder = finder;
        this.owner = owner;
        receiver = new SequencedReceiver(pool, owner);
        Demand demand = new Demand(loop, settings.largestStripe(), this::askForMorePaths);
        striper =
                new Striper(loop, settings.largestStripe(), cards, sender, owner, events::flushSoon, demand::onTraffic);
        fences = new Fences(live, sender, receiver, striper, new FenceEvents());
        exposures = new Exposures(cards, sender, owner, events::flushSoon);
        peer = new PeerLiveness(loop, settings.outageLimit(), live, events);
        monitor = new PathMonitor(loop, settings.outageLimit(), live, peer, events);
        log = new PathLog(settings.peer(), context.counters(), owner, loop::nanoTime);

        transport = settings.allowsTcp() ? Transport.TCP : Transport.RDMA;
        if (settings.startsOnCard()) {
            startRecovering();
        }
    }

    Striper striper() {
        return striper;
    }

    Exposures exposures() {
        return exposures;
    }

    boolean hasCard() {
        return !cards.isEmpty();
    }

    /** Any thread. */
    Transport transport() {
        return transport;
    }

    /** Any thread. */
    List<PathStats> stats() {
        return log.snapshot();
    }

    /** Any thread. */
    Map<String, Long> portCounters() {
        Link card = latestCard;
        return card == null ? Map.of() : card.portCounters();
    }

    /** Takes a link that the handshake has left. It stays the handshake's until {@link #open}. */
    void addFirst(int id, Link link) {
        Path path = new Path(id, link, true, settings, receiver, events, pool);
        log.list(path);
        list(path);
        route();
    }

    private void list(Path path) {
        live.add(path);
        path.link.onProved();
        if (path.isCard()) {
            cards.add(path);
            latestCard = path.link;
            startRecovering();
        } else if (recovering) {
            path.keepForReplay();
        }
    }

    /** Until it has had a card, a connection ends with its socket, and so need not keep what it sends. */
    private void startRecovering() {
        if (finder != null) {
            recovering = true;
            live.forEach(Path::keepForReplay);
            monitor.enable();
        }
    }

    void open(Link.Receiver above) {
        receiver.deliverTo(above);
        for (Path path : live) {
            path.link.deliverTo(path);
        }
        if (finder != null) {
            finder.start(events);
        }
    }

    private void add(int id, Link link, Runnable onTaken) {
        Protocol.check(
                live.size() + fences.size() < MOST_PATHS && find(id) == null, "more paths than a connection may have");
        if (link.directAccess() == null) {
            List.copyOf(live).stream()
                    .filter(earlier -> !earlier.isCard())
                    .forEach(earlier -> fail(
                            earlier,
                            new FarwireException(
                                    Code.LINK_FAILED, "It was silent, so the connecting end dialled again.")));
        }
        Path path = new Path(id, link, !settings.isClient(), settings, receiver, events, pool);
        log.added(path, path.isCard() && hasCard());
        list(path);
        onTaken.run();
        link.deliverTo(path);
        path.ping();
        fences.repeatOn(path);
        monitor.onPathAdded();
        peer.onPathAdded();
        if (path.isCard()) {
            exposures.onCardAdded(path);
        }
        route();
        owner.onSpace();
    }

    private @Nullable Path find(long id) {
        for (Path path : live) {
            if (path.id == id) {
                return path;
            }
        }
        return null;
    }

    /** Puts the sequenced frames on the best path, unless the one before it is still being fenced. */
    private void route() {
        if (!sender.awaitsFence()) {
            Path best = mostResponsive(cards);
            if (best == null && settings.allowsTcp()) {
                best = mostResponsive(live);
            }
            sender.use(best);
        }
        Path current = sender.current();
        if (current != null) {
            transport = current.link.transport();
        }
        peer.onRouted(sender.hasWorkingPath());
    }

    private static @Nullable Path mostResponsive(List<Path> among) {
        Path best = null;
        for (int i = among.size() - 1; i >= 0; i--) {
            Path path = among.get(i);
            if (path.isConfirmed()
                    && (best == null || path.suspicion.silentChecks() <= best.suspicion.silentChecks())) {
                best = path;
            }
        }
        return best;
    }

    private void onOwnFrame(Path path, int tag, Fields frame) {
        switch (tag) {
            case Frames.PATH_PING -> path.send(Frames.PATH_PONG);
            case Frames.PATH_PONG -> {
                path.onPong();
                peer.onPong();
                striper.onPong(path);
                route();
                goOn(path);
            }
            case Frames.SUSPECT -> {
                long id = frame.next();
                Path suspect = find(id);
                path.send(Frames.REPORT, 3, id, frame.next(), suspect == null ? 0 : suspect.progress());
                loop.defer(catchingUp);
            }
            case Frames.REPORT -> {
                Path suspect = find(frame.next());
                if (suspect != null) {
                    monitor.onReport(suspect, frame.next(), frame.next());
                    loop.defer(catchingUp);
                }
            }
            case Frames.FENCE -> {
                Protocol.check(finder != null, "a fence of a path that cannot be replaced");
                fences.onFrame(path, frame);
                loop.defer(fencing);
            }
            case Frames.KEY -> {
                path.keys.put(frame.next(), frame.next(), frame.next());
                if (cards.size() > 1) {
                    goOn(path);
                }
            }
            case Frames.MOVED -> path.onMovedByPeer(frame.next(0, Long.MAX_VALUE / 4, "a count of bytes"));
            case Frames.MORE_PATHS -> {
                if (finder != null) {
                    finder.onDemand();
                }
            }
            default -> {
                // A later version may add some.
                if (tag >= Frames.CHALLENGE && finder != null) {
                    finder.onFrame(path.id, tag, frame.memory(), frame.position(), frame.remaining());
                }
            }
        }
    }

    /** Goes on with whatever waited for this path. */
    private void goOn(Path path) {
        path.sendWaiting();
        if (!sender.isOpen()) {
            sender.pump();
            events.flushSoon();
        }
        striper.resume(path);
        owner.onSpace();
    }

    private void onBroken(Path path, FarwireException cause) {
        if (!live.contains(path)) {
            return;
        }
        boolean lostFrames = path.link.hasLostInput() || (sender.isActive(path) && !path.canReplay());
        if (!recovering || lostFrames || cause.code() == Code.PROTOCOL || path.link.wasClosedByPeer()) {
            lose(cause);
            return;
        }
        fail(path, cause);
        if (cause.code() != Code.PEER_LOST) {
            return;
        }
        // A dead process's socket is reset, rather than closed, if it had input unread. So this may have been a death.
        boolean hasSocket = live.size() > cards.size();
        peer.onHangUp(cause, path.isCard() ? !hasSocket : !settings.isClient() && path.mayHaveUnread());
    }

    /** It is closed at the end of the iteration, outside any link's callback. */
    private void fail(Path path, FarwireException cause) {
        live.remove(path);
        cards.remove(path);
        peer.onPathFailed(cause);
        fences.begin(path, cause);
        loop.defer(fencing);
    }

    boolean endCardPath() {
        boolean can = recovering && !over && hasCard();
        if (can) {
            fail(cards.getFirst(), new FarwireException(Code.LINK_FAILED, "A self-test ended it on purpose."));
        }
        return can;
    }

    private void advanceFences() {
        try {
            // If the peer has died, its socket says so, and nothing need be written to that.
            drainReceived();
            fences.advance();
            if (!over) {
                route();
                events.flushSoon();
                owner.onSpace();
            }
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    /** A loop that is behind may serve one path long before it gets to another, which must not make that one look silent. */
    private void catchUp() {
        try {
            if (!over) {
                drainReceived();
            }
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    private void askForMorePaths() {
        if (over || finder == null || cards.isEmpty()) {
            return;
        }
        try {
            if (settings.isClient()) {
                finder.onDemand();
            } else {
                cards.getFirst().send(Frames.MORE_PATHS);
            }
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    /** Something has been flushed. */
    void watch() {
        monitor.watch();
    }

    void onBeat() {
        monitor.onBeat(!sender.hasWorkingPath());
    }

    private void flushAll() {
        for (int i = 0; i < live.size(); i++) {
            live.get(i).link.flush();
        }
        monitor.watch();
    }

    /** For a last word, which must not wait behind a path that is full or silent. */
    void sendOnEach(int tag, byte[] body) {
        live.forEach(path -> path.link.send(tag, body));
    }

    void drainReceived() {
        List.copyOf(live).forEach(path -> path.link.drainReceived());
    }

    private void lose(FarwireException cause) {
        if (!over) {
            stop();
            owner.onBroken(cause);
        }
    }

    private void stop() {
        over = true;
        monitor.stop();
        peer.stop();
        if (finder != null) {
            finder.close();
        }
    }

    /** The cards go first, since the peer takes the end of the socket for the end of everything. */
    void close() {
        stop();
        fences.close(closedLinks);
        while (!cards.isEmpty()) {
            closedLinks.add(cards.getLast().link);
            cards.getLast().link.close();
            cards.removeLast();
        }
        while (!live.isEmpty()) {
            live.getLast().link.close();
            live.removeLast().free();
        }
        striper.close();
        exposures.close();
        receiver.free();
        sender.free();
    }

    /** As {@link Link#whenReleased}. */
    void whenReleased(Runnable then) {
        if (closedLinks.isEmpty()) {
            then.run();
            return;
        }
        closedLinks.getLast().whenReleased(() -> {
            closedLinks.removeLast();
            whenReleased(then);
        });
    }

    private final class FenceEvents implements Fences.Listener {
        @Override
        public void onReleased() {
            loop.defer(fencing);
        }

        @Override
        public void onClosedByPeer(int id, String cause) {
            Path path = find(id);
            if (path != null) {
                fail(path, new FarwireException(Code.LINK_FAILED, "At the peer: " + cause));
            } else {
                Objects.requireNonNull(finder).cancel(id);
            }
        }

        @Override
        public void onClosed(Path path) {
            log.unlist(path);
            monitor.watch();
            exposures.onCardClosed(path);
            Objects.requireNonNull(finder).onPathEnded(path.id, path.link.transport());
        }

        @Override
        public void onFailed(Path path, FarwireException cause) {
            peer.onOutlived(cause);
            boolean hasSocket = settings.allowsTcp() && !live.isEmpty();
            log.failed(
                    path,
                    cause,
                    hasCard()
                            ? "goes on over " + cards.getFirst().link.device()
                            : hasSocket ? "goes on over TCP" : "waits for another");
        }

        @Override
        public void onFenced(Path path) {
            route();
            striper.release(path);
        }

        @Override
        public void onFramesLost(FarwireException cause) {
            lose(cause);
        }

        @Override
        public boolean doubtsPeer() {
            return peer.sawHangUp();
        }

        @Override
        public boolean isOver() {
            return over;
        }
    }

    /** What the paths, the monitor and the finder report. */
    private final class Events implements Path.Events, PathMonitor.Verdicts, PeerLiveness.Listener, PathFinder.Paths {
        @Override
        public void onOwnFrame(Path path, int tag, MemorySegment memory, long offset, int length) {
            try {
                if (tag == Frames.RESET) {
                    owner.onFrame(tag, memory, offset, length);
                } else if (!over) {
                    owner.onHeard();
                    PathSet.this.onOwnFrame(path, tag, fields.of(memory, offset, length));
                }
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        }

        @Override
        public void onSpace(Path path) {
            try {
                if (!over) {
                    goOn(path);
                }
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        }

        @Override
        public void onBroken(Path path, FarwireException cause) {
            try {
                if (!over) {
                    PathSet.this.onBroken(path, cause);
                }
            } catch (RuntimeException | Error thrown) {
                crash(thrown);
            }
        }

        @Override
        public void flushSoon() {
            loop.defer(flushing);
        }

        @Override
        public void onSilent(Path path, FarwireException cause) {
            if (!sender.isActive(path) || path.canReplay()) {
                PathSet.this.fail(path, cause);
            }
        }

        @Override
        public void onAllSilent() {
            // A new socket would take the place of one whose frames could not be sent again.
            if (live.stream().allMatch(Path::canReplay)) {
                Objects.requireNonNull(finder).onSilence();
            }
        }

        @Override
        public void onDoubt() {
            monitor.watch();
        }

        @Override
        public void onPeerGone(FarwireException cause) {
            lose(cause);
        }

        @Override
        public boolean isSilent() {
            return monitor.isAllSilent();
        }

        @Override
        public int mostResponsive() {
            Path best = PathSet.mostResponsive(live);
            return best == null ? NONE : best.id;
        }

        @Override
        public void send(int id, int tag, byte[] body) {
            Path path = find(id);
            if (path != null) {
                path.send(tag, body);
            }
        }

        @Override
        public void add(int id, Link link, Runnable onTaken) {
            PathSet.this.add(id, link, onTaken);
        }

        @Override
        public void fail(int id, FarwireException cause) {
            Path path = find(id);
            if (path != null && path.isCard()) {
                PathSet.this.fail(path, cause);
            }
        }

        @Override
        public void onRedialRefused(FarwireException cause) {
            peer.onRedialRefused(cause);
        }

        @Override
        public void crash(Throwable thrown) {
            owner.crash(thrown);
        }
    }
}
