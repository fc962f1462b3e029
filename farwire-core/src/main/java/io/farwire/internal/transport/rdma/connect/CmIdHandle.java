package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.transport.rdma.device.CmId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.link.QueuePairResources;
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

    /** @param subject this line, or for a connect request the new one */
    private record QueuedEvent(CmEvent event, CmIdHandle subject) {}

    final RefCountedScope holds = new RefCountedScope();

    private final CmEventDispatcher dispatcher;
    private final CmId id;
    private final ArrayDeque<QueuedEvent> notices = new ArrayDeque<>();
    private @Nullable CoalescingTask attendant;
    private boolean paused;

    CmIdHandle(CmEventDispatcher dispatcher, CmId id) {
        this.dispatcher = dispatcher;
        this.id = id;
    }

    /** Reports events, earlier ones too, each with its subject. Called once, on the loop's thread. */
    void deliverTo(EventLoop loop, BiConsumer<CmEvent, CmIdHandle> handler) {
        RdmaLoopContext.of(loop).watch(dispatcher);
        synchronized (dispatcher) {
            attendant = new CoalescingTask(loop, () -> {
                for (QueuedEvent notice; (notice = next()) != null; ) {
                    handler.accept(notice.event, notice.subject);
                }
            });
        }
        setPaused(false);
    }

    void setPaused(boolean paused) {
        synchronized (dispatcher) {
            this.paused = paused;
            alert();
        }
    }

    private @Nullable QueuedEvent next() {
        synchronized (dispatcher) {
            return paused ? null : notices.poll();
        }
    }

    /** Called with the switchboard's lock. Returns false for a connect request that the backlog has no room for. */
    boolean offer(CmEvent event, CmIdHandle subject) {
        if (event.kind() == CmEvent.Kind.CONNECT_REQUEST && notices.size() >= BACKLOG) {
            return false;
        }
        notices.add(new QueuedEvent(event, subject));
        alert();
        return true;
    }

    private void alert() {
        if (attendant != null && !notices.isEmpty()) {
            attendant.raise();
        }
    }

    /** Called with the switchboard's lock. */
    void forgetEvents() {
        for (QueuedEvent notice; (notice = notices.poll()) != null; ) {
            if (notice.event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                notice.subject.release();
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
    void connect(byte[] privateData, QueuePairConfig sizes, int retries) {
        id.connect(privateData, sizes.initiatorDepth(), sizes.responderDepth(), retries);
    }

    /** As {@link RdmaLink.Maker}. The id stays open for as long as the queue pair. */
    QueuePair newQueuePair(QueuePairResources rig, CompletionQueue completions) {
        rig.holds.keep(holds);
        QueuePair queuePair = query(_ -> id.newQueuePair(rig.protection.domain, completions, rig.sizes.shape()));
        rig.holds.onRelease(() -> call(_ -> {
            id.disconnect();
            queuePair.close();
        }));
        return queuePair;
    }

    void release() {
        holds.release();
    }
}
