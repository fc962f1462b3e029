package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import java.util.IdentityHashMap;

/**
 * A node's one channel to the connection manager. An id cannot leave its listener's channel, yet may serve a link on
 * another loop and outlive the listener's. So every loop with an id watches the channel, and whichever reads an event
 * hands it to the id's {@link CmIdHandle}. This object's lock guards the channel and all of its ids.
 */
public final class CmEventDispatcher {
    private final CmChannel channel;
    private final RefCountedScope plant;
    private final IdentityHashMap<CmId, CmIdHandle> lines = new IdentityHashMap<>();

    public CmEventDispatcher(CmChannel channel, RefCountedScope plant) {
        this.channel = channel;
        this.plant = plant;
        plant.onRelease(channel::close);
    }

    public synchronized int descriptor() {
        return channel.descriptor();
    }

    synchronized CmIdHandle newLine() {
        return lineOf(channel.newId());
    }

    private CmIdHandle lineOf(CmId id) {
        CmIdHandle line = new CmIdHandle(this, id);
        line.holds.keep(plant);
        line.holds.onRelease(() -> close(id));
        lines.put(id, line);
        return line;
    }

    private synchronized void close(CmId id) {
        CmIdHandle line = lines.remove(id);
        if (line != null) {
            line.forgetEvents();
        }
        id.close();
    }

    public synchronized void drainEvents() {
        try {
            routeEvents();
        } catch (DeviceException | OutOfMemoryError failure) {
            // An unread event keeps the descriptor readable, and an attempt that lost one ends at its deadline.
            Log.debug("An event of the connection manager could not be read.", failure);
        }
    }

    private void routeEvents() {
        for (CmEvent event; (event = channel.poll()) != null; ) {
            boolean isRequest = event.kind() == CmEvent.Kind.CONNECT_REQUEST;
            CmIdHandle subject = isRequest ? lineOf(event.id()) : lines.get(event.id());
            CmIdHandle recipient = isRequest ? lines.get(event.listener()) : subject;
            if (subject == null) {
                continue;
            }
            if ((recipient == null || !recipient.offer(event, subject)) && isRequest) {
                subject.release();
            }
        }
    }
}
