package io.farwire.internal.connection.mux;

import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.wire.Frames;

/** Answers the peer's {@code SYNC} markers. */
public final class SyncAnswers {
    private final ReceiveSlotPool slots;
    private final IncomingLanes incoming;
    private final HandlerDispatcher dispatcher;
    private final ControlFrameWriter control;

    public SyncAnswers(
            ReceiveSlotPool slots, IncomingLanes incoming, HandlerDispatcher dispatcher, ControlFrameWriter control) {
        this.slots = slots;
        this.incoming = incoming;
        this.dispatcher = dispatcher;
        this.control = control;
    }

    /** What the peer sent, and this end has thrown away because its application closed first. */
    public Undelivered dropped() {
        return incoming.discarded().plus(dispatcher.dropped());
    }

    /** Everything ahead of the marker has been delivered. */
    void answer(ReceiveLane lane, long id) {
        slots.returnFreed();
        lane.returnCredit();
        Undelivered lost = dropped();
        ControlFrameWriter answer =
                control.begin(Frames.tag(Frames.SYNCED, lane.number(), 0)).word(id);
        (lost.isNothing() ? answer : lost.writeTo(answer)).send();
    }
}
