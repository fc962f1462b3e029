package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Metric;
import io.farwire.internal.connection.receive.BufferingHandler;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.receive.ReceiveQueue;
import io.farwire.internal.connection.rma.LocalGrants;
import io.farwire.internal.connection.rma.RemoteGrants;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.connection.rma.RmaResponder;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.stats.Recorder;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.WireText;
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

    public final Line line;
    public final WaitQueue senders;
    public final WaitQueue requesters;
    public final Confirmations confirmations;
    public final RetainedBytes holdings;
    public final HandlerDispatcher callbacks;
    public final Requester requests;
    public final Responder responder;
    final RmaOperations operations;
    public final SendLane messagesOut;
    public final SendLane repliesOut;
    public final ReceiveLane messagesIn;
    final ReceiveLane repliesIn;
    public final MessageSender sender;
    final RemoteGrants directory;
    final LocalGrants grants;
    public final Lifecycle closing;
    final CloseReport report;
    final Heartbeat heartbeat;
    public final FarwireConnection connection;
    final CompletableFuture<FarwireException> closed;

    /** Queued bytes that lie in a blocked sender's own memory, and so take none of the budget. */
    public final AtomicLong lentBytes = new AtomicLong();

    private final Link link;
    private final @Nullable Link watch;
    private final ExposedRanges openings;
    private final RmaResponder regionServer;
    private final ReceiveSlotPool ownArena;
    private final SendSlotPool peerArena;
    private final RetainedBytes heldReplies;
    private final Teardown teardown;
    private final Consumer<Session> onEnd;
    private final Queue<Flush> flushes = new ArrayDeque<>(0);
    private final Fields fields = new Fields();
    private final DeferredTask salvage = DeferredTask.of(this::salvage);

    /** Made now, since there may be no heap left when it is needed. */
    private final FarwireException noMemory =
            new FarwireException(Code.NO_MEMORY, "This end ran out of heap. Give the JVM more.");

    private @Nullable FarwireException loss;
    private boolean failed;
    private boolean repliesLeft;
    private int firstProducer;

    /** @param onEnd called once everything is freed, before the application hears of it */
    public Session(
            ConnectionFactory around,
            LinkContext context,
            HandshakeResult agreement,
            Handler handler,
            Consumer<Session> onEnd) {
        this.onEnd = onEnd;
        link = agreement.link();
        watch = agreement.watch();
        line = new Line(
                around.node(), context, link, agreement.peer(), agreement.remoteAddress(), around.mayBlock(), this);
        closed = new LoopFuture<>(line.loop);
        senders = new WaitQueue(line.loop, line::wake);
        requesters = new WaitQueue(line.loop, line::wake);
        confirmations = new Confirmations(line.counters);
        ReceiveQueue receiveQueue = handler == BlockingStyle.MARKER ? newReceiveQueue() : null;
        boolean isStream = handler instanceof BufferingHandler;
        ownArena = new ReceiveSlotPool(line);
        holdings = isStream ? RetainedBytes.ofStream(line, ownArena) : RetainedBytes.ofMessages(line, ownArena);
        heldReplies = RetainedBytes.ofReplies(line, ownArena);
        callbacks = new HandlerDispatcher(this, line, receiveQueue == null ? handler : receiveQueue);
        requests = new Requester(this, line);
        responder = new Responder(this, line, around.mayBlock());
        operations = new RmaOperations(line, around.operations());
        openings = new ExposedRanges(line);
        regionServer = new RmaResponder(line, openings);
        peerArena = new SendSlotPool(line);
        SendLane.Shared shared =
                new SendLane.Shared(peerArena, openings, operations, confirmations, around.outgoings());
        messagesOut = new SendLane(line, Frames.MESSAGE_LANE, shared, requests);
        repliesOut = new SendLane(line, Frames.REPLY_LANE, shared, responder);
        messagesIn = new ReceiveLane(line, Frames.MESSAGE_LANE, holdings, ownArena, operations, callbacks);
        repliesIn = new ReceiveLane(line, Frames.REPLY_LANE, heldReplies, ownArena, operations, requests);
        sender = new MessageSender(line, messagesOut);
        directory = new RemoteGrants(line, operations, sender::sendBehind);
        grants = new LocalGrants(
                line, around.regions(), openings, agreement.greeting().maxGrants());
        closing = new Lifecycle(this, line, agreement.isClient());
        report = new CloseReport(this, line, isStream);
        heartbeat = new Heartbeat(this, line);
        teardown = new Teardown(line, endSteps());
        connection = new FarwireConnection(this, agreement, receiveQueue, around.mayBlock());
    }

    private ReceiveQueue newReceiveQueue() {
        return new ReceiveQueue(line.loop, () -> line.pool.budget().bound(line.window), new MailboxOwner(this));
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
            case Frames.NOTE, Frames.ABANDON, Frames.KEEPALIVE -> {
                // From an upgrade that was given up just before the ends settled on TCP.
            }
            default -> throw new ProtocolViolation("a frame of the unknown type " + type);
        }
    }

    private void onSynced(SendLane lane, Fields frame) {
        long id = frame.next();
        Undelivered dropped = frame.remaining() > 0 ? Undelivered.read(frame) : null;
        if (id == Flush.SYNC_ID) {
            Protocol.check(!flushes.isEmpty(), "an answer to a marker that was not sent");
            flushes.remove().end(dropped == null ? null : Lifecycle.closedEarly());
        } else if (lane.onSynced(id)) {
            closing.onDrained(dropped);
        }
    }

    /** Everything ahead of the peer's marker has been delivered. */
    public void answerSync(int lane, long id) {
        ReceiveLane inbound = lane == Frames.MESSAGE_LANE ? messagesIn : repliesIn;
        ownArena.returnFreed();
        inbound.report();
        ControlFrameWriter answer =
                line.control.begin(Frames.tag(Frames.SYNCED, lane, 0)).word(id);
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
    public void onSpace() {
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
            announceSpace();
            closing.advance();
            line.control.pump();
            link.flush();
        } catch (RuntimeException | Error thrown) {
            crash(thrown);
        }
    }

    private void announceSpace() {
        senders.offer();
        requesters.offer();
        int available = (messagesOut.hasAmpleSpace() ? Writability.QUEUE : 0)
                | (messagesOut.items.awaitsBudget() ? 0 : Writability.MEMORY)
                | (requests.hasSpace() ? Writability.REQUESTS : 0)
                | (operations.hasSpace() ? Writability.OPERATIONS : 0);
        if (!failed && line.space.announce(available)) {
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
            line.loop.defer(salvage);
        }
    }

    private void salvage() {
        try {
            if (!failed) {
                link.drainReceived();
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
            line.loop.defer(teardown);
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
            byte[] reason = WireText.encode(cause.code() + (confidential ? "" : ", \"" + cause.getMessage() + "\""));
            link.send(Frames.RESET, reason);
            if (watch != null) {
                // The data link may be full, or slower than the closing socket.
                watch.send(Frames.RESET, reason);
            }
        }
    }
}
