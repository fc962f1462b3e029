package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.link.RdmaLoopContext;
import io.farwire.verbs.libc.HeapRetry;
import java.util.IdentityHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A node's one channel to the connection manager. An id cannot leave its listener's channel, yet may serve a link on
 * another loop and outlive the listener's. So every loop with an id watches the channel. Taking an event can bring a queue pair
 * up, so a worker does that, and hands it to the id's {@link CmIdHandle}. This object's lock keeps ids from closing meanwhile.
 */
final class CmEventDispatcher {
    private static final HeapRetry<CmEventDispatcher> ROUTE_EVENTS = new HeapRetry<>(CmEventDispatcher::routeEvents);
    private static final FailureLog NOT_READ =
            FailureLog.debug("An event of the connection manager could not be read.");

    private final CmChannel channel;
    private final RefCountedScope transport;
    private final Executor workers;
    private final int descriptor;
    private final IdentityHashMap<CmId, CmIdHandle> handles = new IdentityHashMap<>();

    /** The channel gives an event only once, so it stays here until its handle has it. */
    private @Nullable CmEvent taken;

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
        RefCountedScope scope = listens ? new RefCountedScope() : new RefCountedScope(workers);
        CmId id = channel.newId();
        try {
            return handleOf(id, scope);
        } catch (OutOfMemoryError full) {
            id.close();
            throw full;
        }
    }

    /** If it runs out of heap, it has changed nothing but the scope. */
    private CmIdHandle handleOf(CmId id, RefCountedScope scope) {
        CmIdHandle cmId = new CmIdHandle(this, id, scope);
        scope.onRelease(transport::release);
        scope.onRelease(() -> close(id, cmId));
        handles.put(id, cmId);
        transport.retain();
        return cmId;
    }

    private synchronized void close(CmId id, CmIdHandle cmId) {
        handles.remove(id);
        cmId.close();
    }

    private void drainOnWorker(Runnable then) {
        Runnable drain = this::drainEvents;
        RefCountedScope job = new RefCountedScope(workers);
        job.onRelease(then);
        job.keep(transport);
        job.onRelease(drain);
        job.release();
    }

    synchronized void drainEvents() {
        try {
            ROUTE_EVENTS.run(this);
        } catch (DeviceException | OutOfMemoryError failure) {
            // An unread event keeps the descriptor readable, and one that was taken goes ahead of the next.
            NOT_READ.report(failure);
        }
    }

    private void routeEvents() {
        while (taken != null || (taken = channel.poll()) != null) {
            route(taken);
            taken = null;
        }
    }

    /** It may be repeated if it runs out of heap. */
    private void route(CmEvent event) {
        CmIdHandle subject = handles.get(event.id());
        if (event.kind() != CmEvent.Kind.CONNECT_REQUEST) {
            if (subject != null) {
                subject.offer(event, subject);
            }
            return;
        }
        if (subject == null) {
            subject = handleOf(event.id(), new RefCountedScope(workers));
        }
        CmIdHandle listener = handles.get(event.listener());
        if (listener == null || !listener.offer(event, subject)) {
            subject.release();
        }
    }
}
