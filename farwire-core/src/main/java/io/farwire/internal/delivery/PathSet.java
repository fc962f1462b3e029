package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.PathStats;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The paths of one connection. It takes new ones in, chooses among them, and fences those that fail. */
final class PathSet {
    private static final int MOST_PATHS = 16;

    final Striper striper;
    final Exposures exposures;

    private final DeliverySettings settings;
    private final EventLoop loop;
    private final MemoryPool pool;
    private final Delivery.Owner owner;
    private final @Nullable PathFinder finder;
    private final SequencedSender sender;
    private final SequencedReceiver receiver;
    private final LivePaths live;
    private final Fences fences;
    private final PeerLiveness peer;
    private final PathMonitor monitor;
    private final PathLog log;
    private final Events events = new Events();
    private final Fields fields = new Fields();
    private final DeferredTask fencing = DeferredTask.of(guarded(this::advanceFences));
    private final DeferredTask flushing = DeferredTask.of(this::flushAll);
    private final DeferredTask catchingUp = DeferredTask.of(guarded(this::catchUp));

    private boolean recovering;

    /** Whether the owner has been told that the connection is lost, or has closed it. */
    private boolean over;

    /** @param finder null where no path can be replaced, so that any failure ends the connection */
    PathSet(
            DeliverySettings settings,
            LinkContext context,
            MemoryPool pool,
            SequencedSender sender,
            LivePaths live,
            @Nullable PathFinder finder,
            Delivery.Owner owner) {
        this.settings = settings;
        this.loop = context.loop();
        this.pool = pool;
        this.sender = sender;
        this.live = live;
        this.finder = finder;
        this.owner = owner;
        receiver = new SequencedReceiver(pool, owner);
        Demand demand = new Demand(loop, settings.largestStripe(), guarded(this::askForMorePaths));
        striper = new Striper(
                loop, settings.largestStripe(), live.cards, sender, owner, events::flushSoon, demand::onTraffic);
        fences = new Fences(live.all, sender, receiver, striper, new FenceEvents());
        exposures = new Exposures(live.cards, sender, owner, events::flushSoon);
        peer = new PeerLiveness(loop, settings.outageLimit(), live.all, events);
        monitor = new PathMonitor(loop, settings.outageLimit(), live.all, peer, events);
        log = new PathLog(settings.peer(), context.counters(), owner, loop::nanoTime);

        if (settings.startsOnCard()) {
            startRecovering();
        }
    }

    /** Any thread. */
    List<PathStats> stats() {
        return log.snapshot();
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
            startRecovering();
        } else if (recovering) {
            path.keepForReplay();
        }
    }

    /** Until it has had a card, a connection ends with its socket, and so need not keep what it sends. */
    private void startRecovering() {
        if (finder != null) {
            recovering = true;
            live.all.forEach(Path::keepForReplay);
            monitor.enable();
        }
    }

    void open(Link.Receiver above) {
        receiver.deliverTo(above);
        for (Path path : live.all) {
            path.link.deliverTo(path);
        }
        if (finder != null) {
            finder.start(events);
        }
    }

    private void add(int id, Link link, Runnable onTaken) {
        Protocol.check(
                live.all.size() + fences.size() < MOST_PATHS && live.find(id) == null,
                "more paths than a connection may have");
        if (link.directAccess() == null) {
            for (Path earlier : live.sockets()) {
                fail(
                        earlier,
                        new FarwireException(Code.LINK_FAILED, "It was silent, so the connecting end dialled again."));
            }
        }
        Path path = new Path(id, link, !settings.isClient(), settings, receiver, events, pool);
        log.added(path, path.isCard() && live.hasCard());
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

    /** Puts the sequenced frames on the best path, unless the one before it is still being fenced. */
    private void route() {
        if (!sender.awaitsFence()) {
            sender.use(live.best(settings.allowsTcp()));
        }
        peer.onRouted(sender.hasWorkingPath());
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
                Path suspect = live.find(id);
                path.send(Frames.REPORT, 3, id, frame.next(), suspect == null ? 0 : suspect.progress());
                loop.defer(catchingUp);
            }
            case Frames.REPORT -> {
                Path suspect = live.find(frame.next());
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
                if (live.cards.size() > 1) {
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
        if (!live.all.contains(path)) {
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
        peer.onHangUp(cause, path.isCard() ? !live.hasSocket() : !settings.isClient() && path.mayHaveUnread());
    }

    /** It is closed at the end of the iteration, outside any link's callback. */
    private void fail(Path path, FarwireException cause) {
        live.remove(path);
        peer.onPathFailed(cause);
        fences.begin(path, cause);
        loop.defer(fencing);
    }

    boolean endCardPath() {
        boolean can = recovering && !over && live.hasCard();
        if (can) {
            fail(live.cards.getFirst(), new FarwireException(Code.LINK_FAILED, "A self-test ended it on purpose."));
        }
        return can;
    }

    private void advanceFences() {
        // If the peer has died, its socket says so, and nothing need be written to that.
        live.drainReceived();
        fences.advance();
        if (!over) {
            route();
            events.flushSoon();
            owner.onSpace();
        }
    }

    /** A loop that is behind may serve one path long before it gets to another, which must not make that one look silent. */
    private void catchUp() {
        if (!over) {
            live.drainReceived();
        }
    }

    private void askForMorePaths() {
        if (over || finder == null || !live.hasCard()) {
            return;
        }
        if (settings.isClient()) {
            finder.onDemand();
        } else {
            live.cards.getFirst().send(Frames.MORE_PATHS);
        }
    }

    /** For what the loop runs by itself, where a failure would otherwise not end the connection. */
    private Runnable guarded(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error thrown) {
                owner.crash(thrown);
            }
        };
    }

    /** Something has been flushed. */
    void watch() {
        monitor.watch();
    }

    void onBeat() {
        monitor.onBeat(!sender.hasWorkingPath());
    }

    private void flushAll() {
        live.flush();
        monitor.watch();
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

    void close() {
        stop();
        live.close(fences);
        striper.close();
        exposures.close();
        receiver.free();
        sender.free();
    }

    private final class FenceEvents implements Fences.Listener {
        @Override
        public void onReleased() {
            loop.defer(fencing);
        }

        @Override
        public void onClosedByPeer(int id, String cause) {
            Path path = live.find(id);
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
            boolean hasSocket = settings.allowsTcp() && !live.all.isEmpty();
            log.failed(
                    path,
                    cause,
                    live.hasCard()
                            ? "goes on over " + live.cards.getFirst().link.device()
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
            if (live.all.stream().allMatch(Path::canReplay)) {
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
            Path best = live.mostResponsive();
            return best == null ? NONE : best.id;
        }

        @Override
        public void send(int id, int tag, byte[] body) {
            Path path = live.find(id);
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
            Path path = live.find(id);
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
