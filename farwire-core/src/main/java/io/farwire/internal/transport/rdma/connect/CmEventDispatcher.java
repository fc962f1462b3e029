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
final class CmEventDispatcher {
    private final CmChannel channel;
    private final RefCountedScope transport;
    private final IdentityHashMap<CmId, CmIdHandle> handles = new IdentityHashMap<>();

    CmEventDispatcher(CmChannel channel, RefCountedScope transport) {
        this.channel = channel;
        this.transport = transport;
        transport.onRelease(channel::close);
    }

    synchronized int descriptor() {
        return channel.descriptor();
    }

    synchronized CmIdHandle newId() {
        return handleOf(channel.newId());
    }

    private CmIdHandle handleOf(CmId id) {
        RefCountedScope scope = new RefCountedScope();
        scope.keep(transport);
        scope.onRelease(() -> close(id));
        CmIdHandle cmId = new CmIdHandle(this, id, scope);

        handles.put(id, cmId);
        return cmId;
    }

    private synchronized void close(CmId id) {
        CmIdHandle cmId = handles.remove(id);
        if (cmId != null) {
            cmId.forgetEvents();
        }
        id.close();
    }

    synchronized void drainEvents() {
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
            CmIdHandle subject = isRequest ? handleOf(event.id()) : handles.get(event.id());
            CmIdHandle recipient = isRequest ? handles.get(event.listener()) : subject;
            if (subject == null) {
                continue;
            }
            if ((recipient == null || !recipient.offer(event, subject)) && isRequest) {
                subject.release();
            }
        }
    }
}
