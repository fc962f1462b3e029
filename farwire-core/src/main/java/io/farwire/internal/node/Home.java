package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import io.farwire.internal.session.BlockingStyle;
import io.farwire.internal.session.Loss;
import io.farwire.internal.session.Session;
import io.farwire.internal.session.Surroundings;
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
public final class Home {
    private static final int MAX_EARLIER_LOSSES = 64;

    final FarwireNode node;
    final EventLoop loop;
    /** Completes once the loop has been freed. */
    final CompletableFuture<Void> gone = new CompletableFuture<>();

    private final Surroundings surroundings;
    private final Set<Resident> residents = new LinkedHashSet<>();
    private final Timer deadline;
    private final Queue<Loss> losses = new ConcurrentLinkedQueue<>();
    private boolean closing;

    Home(FarwireNode node, EventLoop loop, Surroundings surroundings) {
        this.node = node;
        this.loop = loop;
        this.surroundings = surroundings;
        this.deadline = new Timer(loop, () -> {
            node.missedDeadline();
            evict(Resident::abort);
        });
    }

    /** Returns false if the loop is closing, in which case the caller must end it. */
    boolean admit(Resident resident) {
        return !closing && residents.add(resident);
    }

    boolean isVacant() {
        return residents.isEmpty();
    }

    boolean isFinished() {
        return closing && residents.isEmpty();
    }

    void leave(Resident resident) {
        if (residents.remove(resident) && !(resident instanceof Listener)) {
            node.transports.windowClosed();
        }
    }

    /** Gives back the window of a handshake that has its terms but was never admitted. Any thread. */
    void neverAdmitted() {
        node.transports.windowClosed();
    }

    /** Makes a connection of a finished handshake, which is still a resident, so the loop is not yet closed. */
    Connection open(Terms terms, Agreement agreement, Handler handler, Runnable onEnd) {
        Tenant tenant = new Tenant(terms, agreement, handler, onEnd);
        residents.add(tenant);
        node.transports.windowOpened();
        try {
            node.stats.opened(tenant.session);
        } catch (OutOfMemoryError exhausted) {
            tenant.session.crash(exhausted);
        }
        tenant.session.open();
        return tenant.session.connection();
    }

    /** As {@link Session#whenConfirmed()}, for every connection. Completes with their failures. Any thread. */
    CompletableFuture<List<Throwable>> whenConfirmed() {
        CompletableFuture<List<CompletableFuture<Void>>> each = new CompletableFuture<>();
        if (!loop.submit(() -> each.complete(residents.stream()
                .filter(Tenant.class::isInstance)
                .map(resident -> ((Tenant) resident).session.whenConfirmed())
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
    void close(Consumer<Resident> how, Duration patience) {
        loop.submit(() -> {
            if (!closing) {
                closing = true;
                deadline.start(patience);
                evict(how);
            }
        });
    }

    private void evict(Consumer<Resident> how) {
        for (Resident resident : List.copyOf(residents)) {
            try {
                how.accept(resident);
            } catch (RuntimeException | Error failure) {
                Log.error("A connection or listener failed to close, and is aborted.", failure);
                resident.abort();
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
        if (isFinished() && !gone.isDone()) {
            try {
                loop.close();
            } finally {
                node.homeClosed(this);
                gone.complete(null);
            }
        }
        return gone.isDone();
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

    private final class Tenant implements Resident {
        final Session session;

        Tenant(Terms terms, Agreement agreement, Handler handler, Runnable onEnd) {
            boolean isBlocking = handler == BlockingStyle.MARKER;
            session = new Session(surroundings, terms.context(), agreement, handler, ended -> {
                // A handler hears of a failure in onClosed. In the blocking style, a close may be the only call to
                // come.
                if (closing || isBlocking) {
                    keep(ended.loss());
                }
                node.stats.closed(ended);
                leave(this);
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
