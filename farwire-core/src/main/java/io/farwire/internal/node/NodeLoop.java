package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.internal.connection.BlockingStyle;
import io.farwire.internal.connection.ConnectionFactory;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.connection.Loss;
import io.farwire.internal.connection.Session;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One event loop of a node, and the listeners, handshakes and connections that live on it. */
public final class NodeLoop {
    private static final int MAX_EARLIER_LOSSES = 64;

    final FarwireNode node;
    final EventLoop loop;
    /** Completes once the loop has been freed. */
    final CompletableFuture<Void> closed = new CompletableFuture<>();

    private final ConnectionFactory surroundings;
    private final Set<LoopResource> resources = new LinkedHashSet<>();
    private final Timer deadline;
    private final Queue<Loss> losses = new ConcurrentLinkedQueue<>();
    private boolean closing;

    NodeLoop(FarwireNode node, EventLoop loop, ConnectionFactory surroundings) {
        this.node = node;
        this.loop = loop;
        this.surroundings = surroundings;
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

    void remove(LoopResource resource) {
        if (resources.remove(resource) && !(resource instanceof Listener)) {
            node.transports.windowClosed();
        }
    }

    /** Gives back the window of a handshake that has its terms but was never admitted. Any thread. */
    void neverAdmitted() {
        node.transports.windowClosed();
    }

    /** Makes a connection of a finished handshake, which is still a resident, so the loop is not yet closed. */
    Connection open(HandshakeOffer offer, HandshakeResult result, Handler handler, Runnable onEnd) {
        OpenConnection open = new OpenConnection(offer, result, handler, onEnd);
        resources.add(open);
        node.transports.windowOpened();
        try {
            node.stats.opened(open.session);
        } catch (OutOfMemoryError exhausted) {
            open.session.crash(exhausted);
        }
        open.session.open();
        return open.session.connection();
    }

    /** As {@link Session#whenConfirmed()}, for every connection. Completes with their failures. Any thread. */
    CompletableFuture<List<Throwable>> whenConfirmed() {
        CompletableFuture<List<CompletableFuture<Void>>> each = new CompletableFuture<>();
        if (!loop.submit(() -> each.complete(resources.stream()
                .filter(OpenConnection.class::isInstance)
                .map(resource -> ((OpenConnection) resource).session.whenConfirmed())
                .toList()))) {
            each.complete(List.of());
        }
        return each.thenCompose(all -> CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
                .handle((_, _) -> all.stream()
                        .filter(CompletableFuture::isCompletedExceptionally)
                        .map(CompletableFuture::exceptionNow)
                        .toList()));
    }

    /** Starts to end every resident. Any thread. */
    void close(Consumer<LoopResource> how, Duration timeout) {
        loop.submit(() -> {
            if (!closing) {
                closing = true;
                deadline.start(timeout);
                evict(how);
            }
        });
    }

    private void evict(Consumer<LoopResource> how) {
        for (LoopResource resource : List.copyOf(resources)) {
            try {
                how.accept(resource);
            } catch (RuntimeException | Error failure) {
                Log.error("A connection or listener failed to close, and is aborted.", failure);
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

    /** Frees the loop if it was closing and its last resident has left. For its own thread, between polls. */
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
            losses.removeIf(earlier -> earlier.unreported() == null);
        }
        if (closing || losses.size() < MAX_EARLIER_LOSSES) {
            losses.add(loss);
        }
    }

    private final class OpenConnection implements LoopResource {
        final Session session;

        OpenConnection(HandshakeOffer offer, HandshakeResult result, Handler handler, Runnable onEnd) {
            boolean isBlocking = handler == BlockingStyle.MARKER;
            session = new Session(surroundings, offer.context(), result, handler, ended -> {
                // A handler hears of a failure in onClosed. In the blocking style, a close may be the only call to
                // come.
                if (closing || isBlocking) {
                    keep(ended.loss());
                }
                node.stats.closed(ended);
                remove(this);
                onEnd.run();
            });
        }

        @Override
        public void abort() {
            session.connection().abort();
        }

        @Override
        public void close() {
            session.connection().close();
        }

        @Override
        public void goAway() {
            session.goAway();
        }
    }
}
