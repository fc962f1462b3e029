package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import java.util.ArrayDeque;
import java.util.List;

/** The connection manager's events for a set of ids. */
final class SimCmChannel extends Resource implements CmChannel {
    private final Descriptor descriptor;
    private final ArrayDeque<CmEvent> events = new ArrayDeque<>();

    SimCmChannel(SimHost host) {
        super("connection-manager channel", host, 0);
        descriptor = sim.newDescriptor();
    }

    @Override
    public CmId newId() {
        host.enter(Call.NEW_ID);
        return new SimCmId(this);
    }

    @Override
    public int descriptor() {
        return descriptor.number;
    }

    @Override
    public CmEvent poll() {
        requireOpen();
        sim.called(host);
        sim.agenda.race();
        CmEvent event = events.poll();
        descriptor.setReadable(!events.isEmpty());
        if (event != null) {
            ((SimCmId) event.id()).eventTaken(event.kind());
        }
        return event;
    }

    void add(CmEvent event) {
        events.add(event);
        descriptor.setReadable(true);
    }

    /** Drops a closed id's events, and closes the ids of the requests that it had not handed out. */
    void forget(SimCmId id) {
        List<CmEvent> orphans =
                events.stream().filter(event -> id.equals(event.listener())).toList();
        events.removeIf(event -> id.equals(event.id()) || id.equals(event.listener()));
        // The kernel does this.
        sim.offLoop(() -> orphans.forEach(event -> event.id().close()));
        descriptor.setReadable(!events.isEmpty());
    }

    @Override
    boolean isSlowToClose() {
        return false;
    }

    @Override
    void destroy() {
        descriptor.close();
    }
}
