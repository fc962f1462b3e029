package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.link.RdmaLoopContext;
import java.util.IdentityHashMap;
import java.util.concurrent.Executor;

/**
 * A node's one channel to the connection manager. An id cannot leave its listener's channel, yet may serve a link on
 * another loop and outlive the listener's. So every loop with an id watches the channel. Taking an event can bring a queue pair
 * up, so a worker does that, and hands it to the id's {@link CmIdHandle}. This object's lock keeps ids from closing meanwhile.
 */
final class CmEventDispatcher {
    private final CmChannel channel;
    private final RefCountedScope transport;
    private final Executor workers;
    private final int descriptor;
    private final IdentityHashMap<CmId, CmIdHandle> handles = new IdentityHashMap<>();

    CmEventDispatcher(CmChannel channel, RefCountedScope transport, Executor workers) {
        this.channel = channel;
        this.transport = transport;
        this.workers = workers;
        descriptor = channel.descriptor();
        transport.onRelease(channel::close);
    }

    void watchOn(EventLoop loop) {
        RdmaLoopContext.of(loop).watch(this, descriptor, this::drainOnWorker);
    }

    /** @param listens a listener's id is closed by whoever releases it, so that its port is free at once */
    synchronized CmIdHandle newId(boolean listens) {
        return handleOf(channel.newId(), listens ? new RefCountedScope() : new RefCountedScope(workers));
    }

    private CmIdHandle handleOf(CmId id, RefCountedScope scope) {
        CmIdHandle cmId = new CmIdHandle(this, id, scope);
        scope.keep(transport);
        scope.onRelease(() -> close(id, cmId));
        handles.put(id, cmId);
        return cmId;
    }

    private synchronized void close(CmId id, CmIdHandle cmId) {
        handles.remove(id);
        cmId.close();
    }

    private void drainOnWorker(Runnable then) {
        RefCountedScope job = new RefCountedScope(workers);
        job.onRelease(then);
        job.keep(transport);
        job.onRelease(this::drainEvents);
        job.release();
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
            CmIdHandle subject =
                    isRequest ? handleOf(event.id(), new RefCountedScope(workers)) : handles.get(event.id());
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
