package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.rpc.FileReplies;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.transport.Link;
import java.util.List;

/** Gives each part of a connection its chance to deliver and to send, once in an iteration of the loop. */
final class ConnectionPump implements ConnectionScheduler.Driver {

    private final Link link;
    private final ReceiveLane messagesIn;
    private final ReceiveLane repliesIn;
    private final List<Runnable> producers;
    private final Responder responder;
    private final FileReplies fileReplies;
    private final ReceiveSlotPool receiveSlots;
    private final HandlerDispatcher dispatcher;
    private final SendGate gate;
    private final Lifecycle lifecycle;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private int firstProducer;

    /** @param producers the parts that send payloads */
    ConnectionPump(
            Link link,
            ReceiveLane messagesIn,
            ReceiveLane repliesIn,
            List<Runnable> producers,
            Responder responder,
            FileReplies fileReplies,
            ReceiveSlotPool receiveSlots,
            HandlerDispatcher dispatcher,
            SendGate gate,
            Lifecycle lifecycle,
            ControlFrameWriter control,
            ConnectionScheduler scheduler) {
        this.link = link;
        this.messagesIn = messagesIn;
        this.repliesIn = repliesIn;
        this.producers = producers;
        this.responder = responder;
        this.fileReplies = fileReplies;
        this.receiveSlots = receiveSlots;
        this.dispatcher = dispatcher;
        this.gate = gate;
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
            messagesIn.pump();
            repliesIn.pump();
            boolean congested = messagesIn.isBehind() && dispatcher.isCongested();
            control.pump();
            runProducers();
            fileReplies.pump();
            responder.pump();
            if (congested && !dispatcher.isCongested()) {
                scheduler.pumpSoon();
            }
            if (scheduler.isOpen() && gate.announceSpace()) {
                dispatcher.writable();
            }
            lifecycle.advance();
            control.pump();
            link.flush();
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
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
