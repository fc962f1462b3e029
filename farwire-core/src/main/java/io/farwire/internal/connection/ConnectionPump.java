package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.rma.RemoteGrants;
import io.farwire.internal.connection.rma.RmaSubmitter;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.transport.Link;
import java.util.List;

/** Gives each part of a connection its chance to deliver and to send, once in an iteration of the loop. */
final class ConnectionPump implements ConnectionScheduler.Driver {
    private final Link link;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final List<Runnable> producers;
    private final RmaSubmitter submitter;
    private final RemoteGrants remoteGrants;
    private final ReceiveSlotPool receiveSlots;
    private final HandlerDispatcher dispatcher;
    private final Lifecycle lifecycle;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private int firstProducer;

    /** @param producers the parts that send payloads */
    ConnectionPump(
            Link link,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            List<Runnable> producers,
            RmaSubmitter submitter,
            RemoteGrants remoteGrants,
            ReceiveSlotPool receiveSlots,
            HandlerDispatcher dispatcher,
            Lifecycle lifecycle,
            ControlFrameWriter control,
            ConnectionScheduler scheduler) {
        this.link = link;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.producers = producers;
        this.submitter = submitter;
        this.remoteGrants = remoteGrants;
        this.receiveSlots = receiveSlots;
        this.dispatcher = dispatcher;
        this.lifecycle = lifecycle;
        this.control = control;
        this.scheduler = scheduler;
    }

    @Override
    public void pump() {
        if (!scheduler.isOpen()) {
            return;
        }
        try {
            outgoing.adopt();
            incoming.deliver();
            outgoing.deliverReplies();
            remoteGrants.pump();
            control.pump();
            runProducers();
            incoming.prepareReplies();
            if (scheduler.isOpen()) {
                announceSpace();
            }
            lifecycle.advance();
            control.pump();
            link.flush();
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
        }
    }

    private void announceSpace() {
        boolean inLanes = outgoing.announceSpace();
        if ((submitter.announceSpace() || inLanes) && scheduler.isOpen()) {
            dispatcher.writable();
        }
    }

    /** A different one goes first each time, so that a long transfer cannot starve the others of the link's space. */
    private void runProducers() {
        int count = producers.size();
        firstProducer = (firstProducer + 1) % count;
        for (int i = 0; i < count && scheduler.isOpen(); i++) {
            producers.get((firstProducer + i) % count).run();
        }
    }

    @Override
    public void flush() {
        if (!scheduler.isOpen()) {
            return;
        }
        if (receiveSlots.hasFreed()) {
            receiveSlots.returnFreed();
            control.pump();
        }
        link.flush();
    }

    @Override
    public void fail(FarwireException cause) {
        lifecycle.fail(cause);
    }

    @Override
    public void lose(FarwireException cause) {
        lifecycle.lose(cause);
    }

    @Override
    public void callbackFailed(Throwable thrown) {
        dispatcher.failed(thrown);
    }
}
