package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Learns when the peer has taken what was sent, by a {@code SYNC} marker behind it, and answers the peer's markers. */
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

    private final SendLane messagesOut;
    private final Confirmations confirmations;
    private final DeliveryStatus status;
    private final CloseReport report;
    private final Supplier<ProgressTimeout> timeouts;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final CompletableFuture<Void> drained;
    private final Queue<Flush> flushes = new ArrayDeque<>(0);
    private boolean draining;

    SyncMarkers(
            SendLane messagesOut,
            Confirmations confirmations,
            DeliveryStatus status,
            CloseReport report,
            Supplier<ProgressTimeout> timeouts,
            ControlFrameWriter control,
            ConnectionScheduler scheduler) {
        this.messagesOut = messagesOut;
        this.confirmations = confirmations;
        this.status = status;
        this.report = report;
        this.timeouts = timeouts;
        this.control = control;
        this.scheduler = scheduler;
        this.drained = scheduler.newFuture();
    }

    /** Completes once the peer has taken every message. The lane must have stopped accepting. Any thread. */
    CompletableFuture<Void> drain() {
        scheduler.onLoop(() -> {
            if (!draining) {
                draining = true;
                messagesOut.mark(Frames.SYNC, Frames.SYNC_FOR_DRAIN);
            }
        });
        return drained.copy();
    }

    /** Completes once the peer has taken what has been sent so far, and fails if it stops taking it. Sending can go on. */
    CompletableFuture<Void> flush() {
        Flush flush = new Flush(new CompletableFuture<>(), timeouts.get());
        flushes.add(flush);
        messagesOut.mark(Frames.SYNC, Frames.SYNC_FOR_FLUSH);
        flush.timeout.start(stuck -> flush.end(report.unfinished(stuck.code(), stuck.getMessage())));
        return flush.confirmed;
    }

    /** Everything ahead of the peer's marker has been delivered. */
    void answer(int lane, long id) {
        ControlFrameWriter answer =
                control.begin(Frames.tag(Frames.SYNCED, lane, 0)).word(id);
        Undelivered dropped = status.dropped();
        (dropped.isNothing() ? answer : dropped.writeTo(answer)).send();
    }

    /** @param rest what follows the id in the answer */
    void onSynced(long id, Fields rest) {
        Undelivered dropped = rest.remaining() > 0 ? Undelivered.read(rest) : null;
        if (id == Frames.SYNC_FOR_FLUSH) {
            Protocol.check(!flushes.isEmpty(), "an answer to a marker that was not sent");
            flushes.remove().end(dropped == null ? null : CloseReport.closedEarly());
            return;
        }
        Protocol.check(draining, "an answer to a drain that was not asked for");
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
