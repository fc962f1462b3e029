package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Learns when the peer has taken what was sent, by a {@code SYNC} marker behind it. */
final class SyncMarkers {
    private record Flush(CompletableFuture<Void> confirmed, ProgressTimeout timeout) {
        void end(@Nullable FarwireException loss) {
            timeout.stop();
            if (loss == null) {
                confirmed.complete(null);
            } else {
                confirmed.completeExceptionally(loss);
            }
        }
    }

    private final OutgoingLanes outgoing;
    private final Confirmations confirmations;
    private final CloseReport report;
    private final Supplier<ProgressTimeout> timeouts;
    private final ConnectionScheduler scheduler;
    private final CompletableFuture<Void> drained;
    private final Queue<Flush> flushes = new ArrayDeque<>(0);
    private boolean draining;

    SyncMarkers(
            OutgoingLanes outgoing,
            Confirmations confirmations,
            CloseReport report,
            Supplier<ProgressTimeout> timeouts,
            ConnectionScheduler scheduler) {
        this.outgoing = outgoing;
        this.confirmations = confirmations;
        this.report = report;
        this.timeouts = timeouts;
        this.scheduler = scheduler;
        this.drained = scheduler.newFuture();
    }

    /** Completes once the peer has taken every message. It stops the lanes accepting. Any thread. */
    CompletableFuture<Void> drain() {
        outgoing.stopAccepting();
        scheduler.onLoop(() -> {
            if (!draining) {
                draining = true;
                outgoing.drain();
            }
        });
        return drained.copy();
    }

    /** Completes once the peer has taken what the default lane has sent so far, and fails if it stops taking it. Sending can go on. */
    CompletableFuture<Void> flush() {
        Flush flush = new Flush(new CompletableFuture<>(), timeouts.get());
        flushes.add(flush);
        outgoing.defaultLane().messages().mark(Frames.SYNC, Frames.SYNC_FOR_FLUSH);
        flush.timeout.start(stuck -> flush.end(report.unfinished(stuck.code(), stuck.getMessage())));
        return flush.confirmed;
    }

    /** @param rest what follows the id in the answer */
    void onSynced(int laneNumber, long id, Fields rest) {
        Undelivered dropped = rest.remaining() > 0 ? Undelivered.read(rest) : null;
        if (id == Frames.SYNC_FOR_FLUSH) {
            Protocol.check(!flushes.isEmpty(), "an answer to a marker that was not sent");
            flushes.remove().end(dropped == null ? null : CloseReport.closedEarly());
            return;
        }
        if (!outgoing.onDrained(laneNumber)) {
            return;
        }
        confirmations.confirmAll();
        if (dropped == null) {
            drained.complete(null);
        } else {
            report.onDroppedByPeer(dropped);
            drained.completeExceptionally(CloseReport.closedEarly());
        }
    }

    /** @param loss what the connection failed to deliver, if anything */
    void end(FarwireException cause, @Nullable FarwireException loss) {
        if (cause.code() == Code.CLOSED) {
            drained.complete(null);
        } else {
            drained.completeExceptionally(Failures.endedBy(cause, false));
        }
        flushes.forEach(flush -> flush.end(loss));
    }
}
