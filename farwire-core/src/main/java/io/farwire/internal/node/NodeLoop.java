package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.internal.connection.ConnectionFactory;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.connection.Loss;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.LinkContext;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One event loop of a node, and the listeners, handshakes and connections that live on it. */
final class NodeLoop {
    private static final FailureLog NOT_CLOSED =
            FailureLog.error("A connection or listener failed to close, and is aborted.");

    private static final int MAX_EARLIER_LOSSES = 64;

    private final FarwireNode node;
    private final EventLoop loop;

    /** Completes once the loop has been freed. */
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private final ConnectionFactory connections;
    private final Transports transports;
    private final NodeStats stats;
    private final Set<LoopResource> resources = new LinkedHashSet<>();
    private final Timer deadline;
    private final Queue<Loss> losses = new ConcurrentLinkedQueue<>();
    private final AtomicInteger load = new AtomicInteger();
    private boolean closing;

    NodeLoop(FarwireNode node, EventLoop loop, ConnectionFactory connections, Transports transports, NodeStats stats) {
        this.node = node;
        this.loop = loop;
        this.connections = connections;
        this.transports = transports;
        this.stats = stats;
        this.deadline = new Timer(loop, () -> {
            node.missedDeadline();
            evict(LoopResource::abort);
        });
    }

    /** Returns false if the loop is closing, in which case the caller must end it. */
    boolean add(LoopResource resource) {
        return !closing && resources.add(resource);
    }

    boolean isEmpty() {
        return resources.isEmpty();
    }

    boolean isFinished() {
        return closing && resources.isEmpty();
    }

    /** Returns false if it had left already, or never joined. */
    boolean remove(LoopResource resource) {
        return resources.remove(resource);
    }

    /** Its handshakes, connections and clients, with those that are still on their way to it. Any thread. */
    int load() {
        return load.get();
    }

    /** Any thread. */
    void addLoad(int change) {
        load.addAndGet(change);
    }

    /** A handshake or a connection has ended: it is no load, and no longer promises its peer a window. Any thread. */
    void peerLeft() {
        addLoad(-1);
        windowClosed();
    }

    /** As {@link #peerLeft()}, for a handshake whose connection has taken over its load. */
    void windowClosed() {
        transports.windowClosed();
    }

    void refused(InetSocketAddress peer, FarwireException why) {
        stats.refused(peer, why);
    }

    /** Any thread. */
    EventLoop eventLoop() {
        return loop;
    }

    /** Completes once the loop has been freed. */
    CompletableFuture<Void> closed() {
        return closed;
    }

    /** Makes a connection of a finished handshake, which is still a resource, so the loop is not yet closed. */
    Connection open(LinkContext context, HandshakeResult result, Handler handler, Runnable onEnd) {
        OpenConnection open = new OpenConnection(context, result, handler, onEnd);
        resources.add(open);
        transports.windowOpened();
        try {
            stats.opened(open.managed);
        } catch (OutOfMemoryError exhausted) {
            open.managed.crash(exhausted);
        }
        open.managed.open();
        return open.managed.connection();
    }

    /** As {@link ManagedConnection#whenConfirmed()}, for every connection. Completes with their failures. Any thread. */
    CompletableFuture<List<Throwable>> whenConfirmed() {
        CompletableFuture<List<CompletableFuture<Void>>> each = new CompletableFuture<>();
        if (!loop.submit(() -> each.complete(resources.stream()
                .filter(OpenConnection.class::isInstance)
                .map(resource -> ((OpenConnection) resource).managed.whenConfirmed())
                .toList()))) {
            each.complete(List.of());
        }
        return each.thenCompose(all -> CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
                .handle((_, _) -> all.stream()
                        .filter(CompletableFuture::isCompletedExceptionally)
                        .map(CompletableFuture::exceptionNow)
                        .toList()));
    }

    /** Starts to end every resource. Any thread. */
    void close(Consumer<LoopResource> how, Duration timeout) {
        loop.submit(() -> {
            if (!closing) {
                closing = true;
                deadline.start(timeout);
                forgetNoticedLosses();
                evict(how);
            }
        });
    }

    private void evict(Consumer<LoopResource> how) {
        for (LoopResource resource : List.copyOf(resources)) {
            try {
                how.accept(resource);
            } catch (RuntimeException | Error failure) {
                NOT_CLOSED.report(failure);
                resource.abort();
            }
        }
    }

    /** Removes the losses that no close has reported. Any thread. */
    List<FarwireException> takeLosses() {
        return Stream.generate(losses::poll)
                .takeWhile(Objects::nonNull)
                .map(Loss::take)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Frees the loop if it was closing and its last resource has left. For its own thread, between polls. */
    boolean finishIfEmpty() {
        if (isFinished() && !closed.isDone()) {
            try {
                loop.close();
            } finally {
                node.nodeLoopClosed(this);
                closed.complete(null);
            }
        }
        return closed.isDone();
    }

    private void keep(Loss loss) {
        if (loss.unreported() == null) {
            return;
        }
        if (!closing) {
            forgetNoticedLosses();
        }
        if (closing || losses.size() < MAX_EARLIER_LOSSES) {
            losses.add(loss);
        }
    }

    private void forgetNoticedLosses() {
        losses.removeIf(earlier -> !earlier.isUnnoticed());
    }

    private final class OpenConnection implements LoopResource {
        final ManagedConnection managed;

        OpenConnection(LinkContext context, HandshakeResult result, Handler handler, Runnable onEnd) {
            boolean isBlocking = Handler.blocking().equals(handler);
            managed = connections.create(context, result, handler, ended -> {
                // A handler hears of a failure in onClosed. In the blocking style, a close may be the only call to
                // come.
                if (closing || isBlocking) {
                    keep(ended.loss());
                }
                stats.closed(ended);
                remove(this);
                peerLeft();
                onEnd.run();
            });
        }

        @Override
        public void abort() {
            managed.connection().abort();
        }

        @Override
        public void close() {
            managed.connection().close();
        }

        @Override
        public void goAway() {
            managed.goAway();
        }
    }
}
