package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.rma.RmaFrameRouter;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;

/** Takes the frames that come up from the link, and gives each to the part of the connection that it is for. */
final class FrameRouter implements Link.Receiver {

    private final SendLane messagesOut;
    private final SendLane repliesOut;
    private final ReceiveLane messagesIn;
    private final ReceiveLane repliesIn;
    private final SendSlotPool sendSlots;
    private final ReceiveSlotPool receiveSlots;
    private final ExposedRanges ranges;
    private final RmaFrameRouter rma;
    private final Requester requester;
    private final Responder responder;
    private final HandlerDispatcher dispatcher;
    private final SyncMarkers syncs;
    private final Heartbeat heartbeat;
    private final Lifecycle lifecycle;
    private final ConnectionScheduler scheduler;
    private final Fields fields = new Fields();

    FrameRouter(
            SendLane messagesOut,
            SendLane repliesOut,
            ReceiveLane messagesIn,
            ReceiveLane repliesIn,
            SendSlotPool sendSlots,
            ReceiveSlotPool receiveSlots,
            ExposedRanges ranges,
            RmaFrameRouter rma,
            Requester requester,
            Responder responder,
            HandlerDispatcher dispatcher,
            SyncMarkers syncs,
            Heartbeat heartbeat,
            Lifecycle lifecycle,
            ConnectionScheduler scheduler) {
        this.messagesOut = messagesOut;
        this.repliesOut = repliesOut;
        this.messagesIn = messagesIn;
        this.repliesIn = repliesIn;
        this.sendSlots = sendSlots;
        this.receiveSlots = receiveSlots;
        this.ranges = ranges;
        this.rma = rma;
        this.requester = requester;
        this.responder = responder;
        this.dispatcher = dispatcher;
        this.syncs = syncs;
        this.heartbeat = heartbeat;
        this.lifecycle = lifecycle;
        this.scheduler = scheduler;
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        heartbeat.onFrame();
        if (!scheduler.isOpen()) {
            return;
        }
        try {
            if (!tryDeliver(tag, memory, offset, length)) {
                route(tag, memory, offset, length);
            }
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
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
        if (Frames.type(tag) <= Frames.SLOT_PIECE && Frames.type(tag) >= Frames.WHOLE) {
            (isMessageLane(tag) ? messagesIn : repliesIn).onFrame(tag, memory, offset, length);
        } else {
            onControl(tag, fields.of(memory, offset, length));
        }
    }

    private static boolean isMessageLane(int tag) {
        Protocol.check(Frames.lane(tag) <= Frames.REPLY_LANE, "a frame in a lane that does not exist");
        return Frames.lane(tag) == Frames.MESSAGE_LANE;
    }

    private SendLane sendLane(int tag) {
        return isMessageLane(tag) ? messagesOut : repliesOut;
    }

    private void onControl(int tag, Fields frame) {
        switch (Frames.type(tag)) {
            case Frames.CREDIT -> sendLane(tag).onCredit(frame);
            case Frames.SYNCED -> onSynced(sendLane(tag), frame.next(), frame);
            case Frames.PING -> heartbeat.onPing(frame);
            case Frames.PONG -> heartbeat.onPong(frame);
            case Frames.GOING_AWAY -> {
                requester.onGoingAway();
                dispatcher.onGoingAway();
            }
            case Frames.FAREWELL -> lifecycle.onFarewell(frame);
            case Frames.RESET -> lifecycle.onReset(frame.text());
            case Frames.ARENA_WANTED -> receiveSlots.onWanted(Frames.kind(tag));
            case Frames.ARENA -> sendSlots.onArena(Frames.kind(tag), frame);
            case Frames.FREED -> sendSlots.onFreed(frame);
            case Frames.RELEASE -> ranges.onRelease(frame);
            case Frames.NOTE, Frames.ABANDON, Frames.KEEPALIVE -> {
                // From an upgrade that was given up just before the ends settled on TCP.
            }
            default -> rma.route(Frames.type(tag), frame);
        }
    }

    private void onSynced(SendLane lane, long id, Fields rest) {
        if (id == Frames.SYNC_FOR_SLOTS) {
            lane.onSlotsSynced();
        } else {
            syncs.onSynced(id, rest);
        }
    }

    void onMessageMarker(int kind, long id) {
        switch (kind) {
            case Frames.CANCEL -> dispatcher.onCancel(id);
            case Frames.SYNC -> onSync(messagesIn, Frames.MESSAGE_LANE, id);
            case Frames.LAST_REQUEST -> responder.onLastRequest();
            case Frames.END -> lifecycle.beginClosing();
            default -> throw new ProtocolViolation("a marker of the unknown kind " + kind);
        }
    }

    void onReplyMarker(int kind, long id) {
        switch (kind) {
            case Frames.SYNC -> onSync(repliesIn, Frames.REPLY_LANE, id);
            case Frames.END -> scheduler.pumpSoon();
            default -> throw new ProtocolViolation("a marker of kind " + kind + " in the lane for replies");
        }
    }

    private void onSync(ReceiveLane lane, int number, long id) {
        receiveSlots.returnFreed();
        lane.returnCredit();
        syncs.answer(number, id);
    }

    @Override
    public void onSpace() {
        scheduler.pumpSoon();
    }

    @Override
    public void onBroken(FarwireException cause) {
        lifecycle.lose(cause);
    }
}
