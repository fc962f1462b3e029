package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.rma.RmaFrameRouter;
import io.farwire.internal.connection.rpc.RequestClock;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** Takes the frames that come up from the link, and gives each to the part of the connection that it is for. */
final class FrameRouter implements Link.Receiver {

    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final RequestClock clock;
    private final SendSlotPool sendSlots;
    private final ReceiveSlotPool receiveSlots;
    private final ExposedRanges ranges;
    private final RmaFrameRouter rma;
    private final HandlerDispatcher dispatcher;
    private final SyncMarkers syncs;
    private final Heartbeat heartbeat;
    private final Lifecycle lifecycle;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;

    // Those of the default lanes, which nearly every frame is for.
    private final ReceiveLane messagesIn;
    private final ReceiveLane repliesIn;

    private final Fields fields = new Fields();

    FrameRouter(
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            RequestClock clock,
            SendSlotPool sendSlots,
            ReceiveSlotPool receiveSlots,
            ExposedRanges ranges,
            RmaFrameRouter rma,
            HandlerDispatcher dispatcher,
            SyncMarkers syncs,
            Heartbeat heartbeat,
            Lifecycle lifecycle,
            ControlFrameWriter control,
            ConnectionScheduler scheduler) {
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.clock = clock;
        this.sendSlots = sendSlots;
        this.receiveSlots = receiveSlots;
        this.ranges = ranges;
        this.rma = rma;
        this.dispatcher = dispatcher;
        this.syncs = syncs;
        this.heartbeat = heartbeat;
        this.lifecycle = lifecycle;
        this.control = control;
        this.scheduler = scheduler;
        this.messagesIn = incoming.defaultLane().messages();
        this.repliesIn = outgoing.defaultLane().replies();
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        heartbeat.onFrame(tag);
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

    @Override
    public long onFrames(MemorySegment memory, long start, long end) {
        long offset = start;
        try {
            while (offset < end && scheduler.isOpen()) {
                long header = memory.get(Wire.LONG, offset);
                long body = offset + Wire.HEADER_BYTES;
                int length = Wire.length(header);
                if (length > end - body || !tryDeliver(Wire.tag(header), memory, body, length)) {
                    break;
                }
                offset += Wire.footprint(length);
            }
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
        }
        if (offset != start) {
            heartbeat.onHeard();
        }
        return offset;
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
        if (Frames.type(tag) != Frames.CREDIT) {
            scheduler.keepSpinning();
        }
        if (Frames.type(tag) <= Frames.SLOT_PIECE && Frames.type(tag) >= Frames.WHOLE) {
            receiveLane(tag).onFrame(tag, memory, offset, length);
        } else {
            onControl(tag, fields.of(memory, offset, length));
        }
    }

    private ReceiveLane receiveLane(int tag) {
        int number = Frames.laneNumber(tag);
        return Frames.isReplyLane(Frames.lane(tag))
                ? outgoing.at(number).replies()
                : incoming.at(number).messages();
    }

    private SendLane sendLane(int tag) {
        int number = Frames.laneNumber(tag);
        return Frames.isReplyLane(Frames.lane(tag))
                ? incoming.at(number).replies()
                : outgoing.at(number).messages();
    }

    private void onControl(int tag, Fields frame) {
        switch (Frames.type(tag)) {
            case Frames.CREDIT -> {
                sendLane(tag).onCredit(frame);
                tryShrinkWindow(tag);
            }
            case Frames.WINDOW -> {
                sendLane(tag).onResize(frame);
                tryShrinkWindow(tag);
            }
            case Frames.WINDOW_SHRUNK -> receiveLane(tag).window().onShrunk();
            case Frames.SYNCED -> onSynced(tag, frame.next(), frame);
            case Frames.CANCEL -> incoming.onCancel(Frames.laneNumber(tag), frame.next());
            case Frames.CLOCK -> clock.onPeerTime(frame);
            case Frames.PING -> heartbeat.onPing(frame);
            case Frames.PONG -> heartbeat.onPong(frame);
            case Frames.GOING_AWAY -> {
                outgoing.onGoingAway();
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

    private void tryShrinkWindow(int tag) {
        if (sendLane(tag).tryShrinkWindow()) {
            control.begin(Frames.tag(Frames.WINDOW_SHRUNK, Frames.lane(tag), 0)).send();
        }
    }

    private void onSynced(int tag, long id, Fields rest) {
        if (id == Frames.SYNC_FOR_SLOTS) {
            sendLane(tag).onSlotsSynced();
        } else {
            syncs.onSynced(Frames.laneNumber(tag), id, rest);
        }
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
