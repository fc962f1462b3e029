package io.farwire.internal.session;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Metric;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.Holdings;
import io.farwire.internal.lane.Inbound;
import io.farwire.internal.lane.Outbound;
import io.farwire.internal.lane.OwnArena;
import io.farwire.internal.lane.PeerArena;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.line.Control;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Line;
import io.farwire.internal.line.Room;
import io.farwire.internal.line.WaitQueue;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.Chore;
import io.farwire.internal.loop.LoopFuture;
import io.farwire.internal.region.Directory;
import io.farwire.internal.region.Grants;
import io.farwire.internal.region.Openings;
import io.farwire.internal.region.Operations;
import io.farwire.internal.region.RegionServer;
import io.farwire.internal.stats.Recorder;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Protocol;
import io.farwire.internal.wire.Text;
import io.farwire.internal.wire.Violation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection's engine, the same over every transport. It puts the parts together, routes frames to them, gives
 * each its turn at the link, and ends them all exactly once. Only its loop's thread may use it.
 */
public final class Session implements Link.Receiver, Line.Owner {
    private static final int PRODUCERS = 4;

    final Line line;
    final WaitQueue senders;
    final WaitQueue requesters;
    final Confirmations confirmations;
    final Holdings holdings;
    final Callbacks callbacks;
    final Requests requests;
    final Responder responder;
    final Operations operations;
    final Outbound messagesOut;
    final Outbound repliesOut;
    final Inbound messagesIn;
    final Inbound repliesIn;
    final Sender sender;
    final Directory directory;
    final Grants grants;
    final Closing closing;
    final CloseReport report;
    final Heartbeat heartbeat;
    final SessionConnection connection;
    final CompletableFuture<FarwireException> closed;

    /** Queued bytes that lie in a blocked sender's own memory, and so take none of the budget. */
    final AtomicLong lentBytes = new AtomicLong();

    private final Link link;
    private final @Nullable Link watch;
    private final Openings openings;
    private final RegionServer regionServer;
    private final OwnArena ownArena;
    private final PeerArena peerArena;
    private final Holdings heldReplies;
    private final Teardown teardown;
    private final Consumer<Session> onEnd;
    private final Queue<Flush> flushes = new ArrayDeque<>(0);
    private final Fields fields = new Fields();
    private final Chore salvage = Chore.of(this::salvage);

    /** Made now, since there may be no heap left when it is needed. */
    private final FarwireException noMemory =
            new FarwireException(Code.NO_MEMORY, "This end ran out of heap. Give the JVM more.");

    private @Nullable FarwireException loss;
    private boolean failed;
    private boolean repliesLeft;
    private int firstProducer;

    /** @param onEnd called once everything is freed, before the application hears of it */
    public Session(
            Surroundings around, LinkContext context, Agreement agreement, Handler handler, Consumer<Session> onEnd) {
        this.onEnd = onEnd;
        link = agreement.link();
        watch = agreement.watch();
        line = new Line(
                around.node(), context, link, agreement.peer(), agreement.remoteAddress(), around.mayBlock(), this);
        closed = new LoopFuture<>(line.loop);
        senders = new WaitQueue(line.loop, line::wake);
        requesters = new WaitQueue(line.loop, line::wake);
        confirmations = new Confirmations(line.counters);
        Mailbox mailbox = handler == BlockingStyle.MARKER ? newMailbox() : null;
        boolean isStream = handler instanceof BufferingHandler;
        ownArena = new OwnArena(line);
        holdings = isStream ? Holdings.ofStream(line, ownArena) : Holdings.ofMessages(line, ownArena);
        heldReplies = Holdings.ofReplies(line, ownArena);
        callbacks = new Callbacks(this, line, mailbox == null ? handler : mailbox);
        requests = new Requests(this, line);
        responder = new Responder(this, line, around.mayBlock());
        operations = new Operations(line, around.operations());
        openings = new Openings(line);
        regionServer = new RegionServer(line, openings);
        peerArena = new PeerArena(line);
        Outbound.Shared shared =
                new Outbound.Shared(peerArena, openings, operations, confirmations, around.outgoings());
        messagesOut = new Outbound(line, Frames.MESSAGE_LANE, shared, requests);
        repliesOut = new Outbound(line, Frames.REPLY_LANE, shared, responder);
        messagesIn = new Inbound(line, Frames.MESSAGE_LANE, holdings, ownArena, operations, callbacks);
        repliesIn = new Inbound(line, Frames.REPLY_LANE, heldReplies, ownArena, operations, requests);
        sender = new Sender(line, messagesOut);
        directory = new Directory(line, operations, sender::sendBehind);
        grants = new Grants(
                line, around.regions(), openings, agreement.greeting().maxGrants());
        closing = new Closing(this, line, agreement.isClient());
        report = new CloseReport(this, line, isStream);
        heartbeat = new Heartbeat(this, line);
        teardown = new Teardown(line, endSteps());
        connection = new SessionConnection(this, agreement, mailbox, around.mayBlock());
    }

    private Mailbox newMailbox() {
        return new Mailbox(line.loop, () -> line.pool.budget().bound(line.window), new MailboxOwner(this));
    }

    /** Takes over the links, from their next frame on. */
    public void open() {
        link.deliverTo(this);
        try {
            if (watch != null) {
                watch.deliverTo(new SocketWatcher(this));
            }
            heartbeat.start();
            Log.debug(() -> "Opened " + connection + ", passing over " + connection.fallbacks());
            Recorder.connected(connection);
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
        callbacks.opened();
    }

    public Connection connection() {
        return connection;
    }

    /** Any thread. */
    public long measure(Metric metric) {
        return switch (metric) {
            case CONNECTIONS -> line.cause() == null ? 1 : 0;
            case RETAINED_BYTES -> holdings.bytes() + heldReplies.bytes();
            case LOOP_LAG_NANOS -> line.loop.lagNanos();
            default -> line.counters.get(metric);
        };
    }

    public Loss loss() {
        return report.loss;
    }

    /** What is unconfirmed so far, for a closer that stops waiting, or null. Any thread. */
    public @Nullable FarwireException unconfirmed(Code code, String why) {
        return report.unfinished(code, why);
    }

    /** Completes once the peer has taken what has been sent so far, and fails if it stops taking it. */
    public CompletableFuture<Void> whenConfirmed() {
        Flush flush = new Flush(this, line);
        flushes.add(flush);
        return flush.start(messagesOut);
    }

    /** Closes once the peer has been told, and has had its replies. */
    public void goAway() {
        closing.leave();
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        heartbeat.heard = true;
        if (failed) {
            return;
        }
        try {
            if (!tryDeliver(tag, memory, offset, length)) {
                route(tag, memory, offset, length);
            }
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
    }

    private boolean tryDeliver(int tag, MemorySegment memory, long offset, int length) {
        return switch (tag) {
            case Frames.WHOLE_MESSAGE -> messagesIn.tryDeliver(Frames.MESSAGE, memory, offset, length);
            case Frames.WHOLE_REQUEST -> messagesIn.tryDeliver(Frames.REQUEST, memory, offset, length);
            case Frames.WHOLE_REPLY -> repliesIn.tryDeliver(Frames.REPLY, memory, offset, length);
            default -> false;
        };
    }

    private void route(int tag, MemorySegment memory, long offset, int length) {
        if (Frames.type(tag) <= Frames.OFFER && Frames.type(tag) >= Frames.WHOLE) {
            (isMessageLane(tag) ? messagesIn : repliesIn).onFrame(tag, memory, offset, length);
        } else {
            onControl(tag, fields.of(memory, offset, length));
        }
    }

    private static boolean isMessageLane(int tag) {
        Protocol.check(Frames.lane(tag) <= Frames.REPLY_LANE, "a frame in a lane that does not exist");
        return Frames.lane(tag) == Frames.MESSAGE_LANE;
    }

    private void onControl(int tag, Fields frame) {
        int type = Frames.type(tag);
        switch (type) {
            case Frames.CREDIT -> (isMessageLane(tag) ? messagesOut : repliesOut).onCredit(frame);
            case Frames.SYNCED -> onSynced(isMessageLane(tag) ? messagesOut : repliesOut, frame);
            case Frames.PING -> heartbeat.onPing(frame);
            case Frames.PONG -> heartbeat.onPong(frame);
            case Frames.GOING_AWAY -> {
                requests.onGoingAway();
                callbacks.call(handler -> handler.onGoingAway(connection));
            }
            case Frames.FAREWELL -> closing.onFarewell(frame);
            case Frames.RESET -> onReset(frame.text());
            case Frames.ARENA_WANTED -> ownArena.onWanted();
            case Frames.ARENA -> peerArena.onArena(frame);
            case Frames.FREED -> peerArena.onFreed(frame);
            case Frames.GRANT -> directory.onGrant(frame);
            case Frames.LOOKUP -> grants.onLookup(frame);
            case Frames.FOUND -> directory.onFound(frame);
            case Frames.NOT_FOUND -> directory.onNotFound(frame);
            case Frames.REVOKE -> directory.onRevoke(frame);
            case Frames.RELEASE -> openings.onRelease(frame);
            case Frames.WRITE -> regionServer.onWrite(frame);
            case Frames.READ -> regionServer.onRead(frame);
            case Frames.COMPARE_AND_SWAP, Frames.FETCH_AND_ADD -> regionServer.onAtomic(type, frame);
            case Frames.DATA -> operations.onData(frame);
            case Frames.RESULT -> operations.onResult(frame);
            case Frames.NOTE, Frames.ABANDON, Frames.NUDGE -> {
                // From an upgrade that was given up just before the ends settled on TCP.
            }
            default -> throw new Violation("a frame of the unknown type " + type);
        }
    }

    private void onSynced(Outbound lane, Fields frame) {
        long id = frame.next();
        Undelivered dropped = frame.remaining() > 0 ? Undelivered.read(frame) : null;
        if (id == Flush.SYNC_ID) {
            Protocol.check(!flushes.isEmpty(), "an answer to a marker that was not sent");
            flushes.remove().end(dropped == null ? null : Closing.closedEarly());
        } else if (lane.onSynced(id)) {
            closing.onDrained(dropped);
        }
    }

    /** Everything ahead of the peer's marker has been delivered. */
    void answerSync(int lane, long id) {
        Inbound inbound = lane == Frames.MESSAGE_LANE ? messagesIn : repliesIn;
        ownArena.returnFreed();
        inbound.report();
        Control answer = line.control.begin(Frames.tag(Frames.SYNCED, lane, 0)).word(id);
        Undelivered dropped = dropped();
        (dropped.isNothing() ? answer : dropped.writeTo(answer)).send();
    }

    /** What the peer sent, and this end has thrown away because its application closed first. */
    Undelivered dropped() {
        return messagesIn.discarded().plus(callbacks.dropped());
    }

    /** A number that changes whenever this end's application takes something that the peer sent. */
    long receiveProgress() {
        return messagesIn.progress() + repliesIn.progress() + callbacks.taken();
    }

    @Override
    public void onRoom() {
        line.pumpSoon();
    }

    @Override
    public void pump() {
        if (failed) {
            return;
        }
        try {
            messagesIn.pump();
            repliesIn.pump();
            boolean congested = messagesIn.isBehind() && responder.isCongested();
            line.control.pump();
            // Taking turns at going first keeps a long transfer from starving the others of the link's room.
            firstProducer = (firstProducer + 1) % PRODUCERS;
            for (int i = 0; i < PRODUCERS && !failed; i++) {
                switch ((firstProducer + i) % PRODUCERS) {
                    case 0 -> repliesOut.pump();
                    case 1 -> messagesOut.pump();
                    case 2 -> operations.pump();
                    default -> regionServer.pump();
                }
            }
            responder.pump();
            if (congested && !responder.isCongested()) {
                line.pumpSoon();
            }
            announceRoom();
            closing.advance();
            line.control.pump();
            link.flush();
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
    }

    private void announceRoom() {
        senders.offer();
        requesters.offer();
        int available = (messagesOut.isRoomy() ? Room.QUEUE : 0)
                | (messagesOut.items.awaitsBudget() ? 0 : Room.MEMORY)
                | (requests.hasRoom() ? Room.REQUESTS : 0)
                | (operations.hasRoom() ? Room.OPERATIONS : 0);
        if (!failed && line.room.announce(available)) {
            callbacks.writable();
        }
    }

    @Override
    public void flush() {
        if (failed) {
            return;
        }
        if (ownArena.hasFreed()) {
            ownArena.returnFreed();
            line.control.pump();
        }
        link.flush();
    }

    /** The periodic work: reports that were not worth a frame of their own, and the age of what is pending. */
    void tidy(long now) {
        messagesIn.report();
        repliesIn.report();
        ownArena.returnFreed();
        peerArena.forgetRefusal();
        long oldestSend = Math.max(messagesOut.oldestNanos(now), repliesOut.oldestNanos(now));
        long oldestCall = Math.max(requests.oldestNanos(now), operations.oldestNanos(now));
        line.counters.set(Metric.OLDEST_PENDING_NANOS, Math.max(oldestSend, oldestCall));
    }

    @Override
    public void callbackFailed(Throwable thrown) {
        callbacks.failed(thrown);
    }

    /** Refuses new messages, requests and region operations. Any thread. */
    void stopAccepting() {
        stopSending();
        operations.stopAccepting();
    }

    /** Refuses new messages and requests, also those of threads that wait for room. Any thread. */
    void stopSending() {
        messagesOut.stopAccepting();
        senders.close();
        requesters.close();
    }

    @Override
    public void onBroken(FarwireException cause) {
        lose(cause);
    }

    private void onReset(String reason) {
        FarwireException reset = new FarwireException(Code.PEER_ABORTED, "The peer ended the connection: " + reason);
        lose(reset);
        // It explains more than the closed socket that may have overtaken it.
        loss = reset;
    }

    /** The peer has gone. What did arrive from it is delivered before the connection ends. */
    void lose(FarwireException cause) {
        if (loss == null && !failed) {
            loss = cause;
            line.loop.atEndOfTurn(salvage);
        }
    }

    private void salvage() {
        try {
            if (!failed) {
                link.salvage();
                callbacks.onEndInSight();
                while (messagesIn.pump() || repliesIn.pump()) {
                    // Each lane holds at most a window.
                }
            }
            fail(closing.explain(Objects.requireNonNull(loss)));
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
    }

    /** The parts may be in the middle of something, so they are only stopped here, and ended when the turn is. */
    @Override
    public void fail(FarwireException cause) {
        if (!failed) {
            failed = true;
            line.ended(cause);
            line.loop.atEndOfTurn(teardown);
            stopAccepting();
            repliesOut.stopAccepting();
        }
    }

    @Override
    public void crash(Throwable thrown) {
        FarwireException cause = noMemory;
        try {
            cause = Failures.of(thrown);
        } finally {
            fail(cause);
        }
    }

    private List<Consumer<FarwireException>> endSteps() {
        return List.of(
                _ -> heartbeat.stop(),
                _ -> repliesLeft = responder.isPreparing() || !repliesOut.isIdle() || !repliesOut.isAllTaken(),
                this::sendReset,
                _ -> link.close(),
                _ -> Optional.ofNullable(watch).ifPresent(Link::close),
                responder::end,
                messagesOut::end,
                repliesOut::end,
                operations::end,
                requests::end,
                directory::end,
                grants::end,
                _ -> messagesIn.end(),
                _ -> repliesIn.end(),
                _ -> ownArena.withdrawn(),
                _ -> line.control.clear(),
                closing::end,
                cause -> report.record(cause, repliesLeft),
                _ -> flushes.forEach(flush -> flush.end(report.loss.unreported())),
                this::recordEnd,
                _ -> onEnd.accept(this),
                callbacks::closed,
                closed::complete);
    }

    private void recordEnd(FarwireException cause) {
        Log.debug(() -> "Closed " + connection + ": " + cause.getMessage());
        Recorder.closed(connection, cause);
    }

    private void sendReset(FarwireException cause) {
        if (loss == null) {
            // A local error's message could hold something that the peer should not see.
            boolean confidential = cause.code() == Code.LOCAL_ERROR;
            byte[] reason = Text.encode(cause.code() + (confidential ? "" : ", \"" + cause.getMessage() + "\""));
            link.send(Frames.RESET, reason);
            if (watch != null) {
                // The data link may be full, or slower than the closing socket.
                watch.send(Frames.RESET, reason);
            }
        }
    }
}
