package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.link.QueuePairMaker;
import io.farwire.internal.wire.Hello;
import io.farwire.verbs.libc.HeapRetry;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A connection id, and its events on their way to the loop that attends it. Any thread may use it. */
final class CmIdHandle {
    private static final HeapRetry<CmId> DISCONNECT = new HeapRetry<>(CmId::disconnect);
    private static final HeapRetry<CmIdHandle> REJECT = new HeapRetry<>(CmIdHandle::rejectIfAsked);
    private static final FailureLog NOT_REJECTED = FailureLog.debug("A connect request could not be rejected.");

    /** Of a listener, in the kernel and again here. */
    static final int BACKLOG = 1024;

    /** @param subject this id, or for a connect request the new one */
    private record QueuedEvent(CmEvent event, CmIdHandle subject) {}

    private final RefCountedScope scope;
    private final CmEventDispatcher dispatcher;
    private final CmId id;
    /** Not an ArrayDeque, which loses all that it holds if it fails to grow. */
    private final Queue<QueuedEvent> events = new LinkedBlockingQueue<>();

    private @Nullable CoalescingTask delivery;
    private boolean paused;
    private volatile @Nullable Hello rejecter;
    private volatile @Nullable Rejection rejection;
    private volatile boolean accepted;

    CmIdHandle(CmEventDispatcher dispatcher, CmId id, RefCountedScope scope) {
        this.scope = scope;
        this.dispatcher = dispatcher;
        this.id = id;
    }

    /** Its commands are for one worker at a time, during a call that {@link #pauseFor} was given. */
    CmId id() {
        return id;
    }

    /** Reports events, earlier ones too, each with its subject. Called once, on the loop's thread. */
    void deliverTo(EventLoop loop, BiConsumer<CmEvent, CmIdHandle> handler) {
        dispatcher.watchOn(loop);
        synchronized (this) {
            delivery = new CoalescingTask(loop, () -> deliver(handler));
            wakeLoop();
        }
    }

    private void deliver(BiConsumer<CmEvent, CmIdHandle> handler) {
        try {
            for (QueuedEvent queued; (queued = next()) != null; ) {
                handler.accept(queued.event, queued.subject);
            }
        } catch (RuntimeException | Error failure) {
            // The events behind that one would otherwise wait for another to come.
            wakeLoop();
            throw failure;
        }
    }

    /** Holds events back until {@code call} is released, so that none acts on what a worker still has. */
    synchronized void pauseFor(RefCountedScope call) {
        Runnable resume = this::resume;
        call.keep(scope);
        call.onRelease(resume);
        paused = true;
    }

    private synchronized void resume() {
        paused = false;
        wakeLoop();
    }

    private synchronized @Nullable QueuedEvent next() {
        return paused ? null : events.poll();
    }

    /** Returns false for a connect request that the backlog has no space for. */
    synchronized boolean offer(CmEvent event, CmIdHandle subject) {
        if (event.kind() == CmEvent.Kind.CONNECT_REQUEST && events.size() >= BACKLOG) {
            return false;
        }
        events.add(new QueuedEvent(event, subject));
        wakeLoop();
        return true;
    }

    private synchronized void wakeLoop() {
        if (delivery != null && !events.isEmpty()) {
            delivery.raise();
        }
    }

    void accept(byte[] privateData, int initiatorDepth, int responderDepth) {
        id.accept(privateData, initiatorDepth, responderDepth);
        accepted = true;
    }

    /** Has its request rejected as it closes, unless that has been accepted. It needs no heap. */
    void rejectWith(Rejection why, Hello hello) {
        rejecter = hello;
        rejection = why;
    }

    /** As {@link QueuePairMaker}. The id stays open for as long as the queue pair. */
    QueuePair newQueuePair(
            ProtectionDomain domain,
            CompletionQueue completions,
            QueuePair.Shape shape,
            RefCountedScope queuePairScope) {
        queuePairScope.keep(scope);
        QueuePair queuePair = queuePairScope.own(id.newQueuePair(domain, completions, shape), QueuePair::close);
        queuePairScope.onRelease(() -> DISCONNECT.run(id));
        return queuePair;
    }

    /** For a worker. Returns once every event that has come is on its way to its loop. */
    void awaitEvents() {
        dispatcher.drainEvents();
    }

    void release() {
        scope.release();
    }

    /** For the dispatcher, once the last reference has gone. */
    void close() {
        for (QueuedEvent queued; (queued = next()) != null; ) {
            if (queued.event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                queued.subject.release();
            }
        }
        try (id) {
            REJECT.run(this);
        }
    }

    /** Closing the id would tell the peer too, but not why. */
    private void rejectIfAsked() {
        Rejection reason = rejection;
        try {
            if (reason != null && !accepted) {
                id.reject(reason.encode(Objects.requireNonNull(rejecter)));
            }
        } catch (DeviceException peerIsGone) {
            NOT_REJECTED.report(peerIsGone);
        }
    }
}
