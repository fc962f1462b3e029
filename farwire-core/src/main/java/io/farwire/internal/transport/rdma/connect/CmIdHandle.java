package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.link.RdmaLoopContext;
import java.util.ArrayDeque;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A connection id, and its events on their way to the loop that attends it. Any thread may use it. */
final class CmIdHandle {
    /** Of a listener, in the kernel and again here. */
    static final int BACKLOG = 1024;

    /** @param subject this id, or for a connect request the new one */
    private record QueuedEvent(CmEvent event, CmIdHandle subject) {}

    private final RefCountedScope scope;

    private final CmEventDispatcher dispatcher;
    private final CmId id;
    private final ArrayDeque<QueuedEvent> events = new ArrayDeque<>();
    private @Nullable CoalescingTask delivery;
    private boolean paused;

    CmIdHandle(CmEventDispatcher dispatcher, CmId id, RefCountedScope scope) {
        this.scope = scope;
        this.dispatcher = dispatcher;
        this.id = id;
    }

    /** Reports events, earlier ones too, each with its subject. Called once, on the loop's thread. */
    void deliverTo(EventLoop loop, BiConsumer<CmEvent, CmIdHandle> handler) {
        RdmaLoopContext.of(loop).watch(dispatcher, dispatcher::descriptor, dispatcher::drainEvents);
        synchronized (dispatcher) {
            delivery = new CoalescingTask(loop, () -> {
                for (QueuedEvent queued; (queued = next()) != null; ) {
                    handler.accept(queued.event, queued.subject);
                }
            });
        }
        setPaused(false);
    }

    void setPaused(boolean paused) {
        synchronized (dispatcher) {
            this.paused = paused;
            wakeLoop();
        }
    }

    private @Nullable QueuedEvent next() {
        synchronized (dispatcher) {
            return paused ? null : events.poll();
        }
    }

    /** Called with the dispatcher's lock. Returns false for a connect request that the backlog has no space for. */
    boolean offer(CmEvent event, CmIdHandle subject) {
        if (event.kind() == CmEvent.Kind.CONNECT_REQUEST && events.size() >= BACKLOG) {
            return false;
        }
        events.add(new QueuedEvent(event, subject));
        wakeLoop();
        return true;
    }

    private void wakeLoop() {
        if (delivery != null && !events.isEmpty()) {
            delivery.raise();
        }
    }

    /** Called with the dispatcher's lock. */
    void forgetEvents() {
        for (QueuedEvent queued; (queued = events.poll()) != null; ) {
            if (queued.event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                queued.subject.release();
            }
        }
    }

    <T> T query(Function<CmId, T> question) {
        synchronized (dispatcher) {
            return question.apply(id);
        }
    }

    void call(Consumer<CmId> command) {
        synchronized (dispatcher) {
            command.accept(id);
        }
    }

    /** The one call that may block for a peer, and so takes no lock. */
    void connect(byte[] privateData, QueuePairConfig config, int retries) {
        id.connect(privateData, config.initiatorDepth(), config.responderDepth(), retries);
    }

    /** As {@link RdmaLink.Maker}. The id stays open for as long as the queue pair. */
    QueuePair newQueuePair(
            ProtectionDomain domain,
            CompletionQueue completions,
            QueuePair.Shape shape,
            RefCountedScope queuePairScope) {
        queuePairScope.keep(scope);
        QueuePair queuePair = query(_ -> id.newQueuePair(domain, completions, shape));
        queuePairScope.onRelease(() -> call(_ -> {
            id.disconnect();
            queuePair.close();
        }));
        return queuePair;
    }

    void release() {
        scope.release();
    }
}
