package io.farwire.internal.rdma;

import io.farwire.internal.card.CmEvent;
import io.farwire.internal.card.CmId;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.QueuePair;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Signal;
import java.util.ArrayDeque;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A connection id, and its events on their way to the loop that attends it. Any thread may use it. */
final class Line {
    /** Of a listener, in the kernel and again here. */
    static final int BACKLOG = 1024;

    /** @param subject this line, or for a connect request the new one */
    private record Notice(CmEvent event, Line subject) {}

    final Holds holds = new Holds();

    private final Switchboard switchboard;
    private final CmId id;
    private final ArrayDeque<Notice> notices = new ArrayDeque<>();
    private @Nullable Signal attendant;
    private boolean paused;

    Line(Switchboard switchboard, CmId id) {
        this.switchboard = switchboard;
        this.id = id;
    }

    /** Reports events, earlier ones too, each with its subject. Called once, on the loop's thread. */
    void attend(EventLoop loop, BiConsumer<CmEvent, Line> handler) {
        Station.of(loop).watch(switchboard);
        synchronized (switchboard) {
            attendant = new Signal(loop, () -> {
                for (Notice notice; (notice = next()) != null; ) {
                    handler.accept(notice.event, notice.subject);
                }
            });
        }
        setPaused(false);
    }

    void setPaused(boolean paused) {
        synchronized (switchboard) {
            this.paused = paused;
            alert();
        }
    }

    private @Nullable Notice next() {
        synchronized (switchboard) {
            return paused ? null : notices.poll();
        }
    }

    /** Called with the switchboard's lock. Returns false for a connect request that the backlog has no room for. */
    boolean offer(CmEvent event, Line subject) {
        if (event.kind() == CmEvent.Kind.CONNECT_REQUEST && notices.size() >= BACKLOG) {
            return false;
        }
        notices.add(new Notice(event, subject));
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
        for (Notice notice; (notice = notices.poll()) != null; ) {
            if (notice.event.kind() == CmEvent.Kind.CONNECT_REQUEST) {
                notice.subject.release();
            }
        }
    }

    <T> T ask(Function<CmId, T> question) {
        synchronized (switchboard) {
            return question.apply(id);
        }
    }

    void tell(Consumer<CmId> command) {
        synchronized (switchboard) {
            command.accept(id);
        }
    }

    /** The one call that may block for a peer, and so takes no lock. */
    void connect(byte[] privateData, Sizes sizes, int retries) {
        id.connect(privateData, sizes.initiatorDepth(), sizes.responderDepth(), retries);
    }

    /** As {@link RdmaLink.Maker}. The id stays open for as long as the queue pair. */
    QueuePair newQueuePair(Rig rig, CompletionQueue completions) {
        rig.holds.keep(holds);
        QueuePair queuePair = ask(_ -> id.newQueuePair(rig.protection.domain, completions, rig.sizes.shape()));
        rig.holds.atEnd(() -> tell(_ -> {
            id.disconnect();
            queuePair.close();
        }));
        return queuePair;
    }

    void release() {
        holds.release();
    }
}
