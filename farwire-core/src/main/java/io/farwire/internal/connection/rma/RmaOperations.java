package io.farwire.internal.connection.rma;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.SendResult;
import io.farwire.internal.delivery.RangeTransfer;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.Precondition;
import io.farwire.internal.lane.Precondition.Status;
import io.farwire.internal.lane.bulk.Fetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdMap;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** This end's operations on the peer's memory. The card performs each if it can; otherwise frames carry it. */
public final class RmaOperations implements Fetcher {

    private final PieceWriter pieces;
    private final RemoteMemory remote;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final Counters counters;
    private final ObjectPool<RmaOperation> spares;
    private final Quota quota;
    private final WaitingOperations futures;
    private final MpscQueue<RmaOperation> handoff = new MpscQueue<>();
    private final ArrayDeque<RmaOperation> waiting = new ArrayDeque<>(1);
    private final IdMap<RmaOperation> live = new IdMap<>();

    public RmaOperations(
            ObjectPool<RmaOperation> spares,
            Quota quota,
            PieceWriter pieces,
            RemoteMemory remote,
            ControlFrameWriter control,
            WaitingOperations futures,
            ConnectionScheduler scheduler,
            Counters counters) {
        this.spares = spares;
        this.pieces = pieces;
        this.remote = remote;
        this.control = control;
        this.futures = futures;
        this.scheduler = scheduler;
        this.counters = counters;
        this.quota = quota;
    }

    /** Any thread. */
    RmaOperation create() {
        RmaOperation operation = spares.take();
        operation.owner = this;
        return operation;
    }

    /** Any thread. */
    void discard(RmaOperation operation) {
        operation.parts.clear();
        operation.owner = null;
        operation.grant = null;
        operation.done = null;
        operation.guard = null;
        spares.give(operation);
    }

    /** Takes an operation that holds a place in the quota. Any thread. */
    SendResult enqueue(RmaOperation operation) {
        if (!scheduler.inLoop() || !handoff.isOpenAndEmpty()) {
            SendResult result = handoff.offer(operation, 1, Long.MAX_VALUE);
            scheduler.wake();
            return result;
        }
        try {
            track(operation);
            if (!waiting.isEmpty() || !tryStartAtOnce(operation)) {
                waiting.add(operation);
                scheduler.pumpSoon();
            }
        } catch (RuntimeException | Error thrown) {
            scheduler.crash(thrown);
        }
        return SendResult.ACCEPTED;
    }

    /** The fast path, which gives an operation to the card without a pump. Whatever could end it within the call is left to the pump. */
    private boolean tryStartAtOnce(RmaOperation operation) {
        RemoteGrant grant = Objects.requireNonNull(operation.grant);
        boolean isPlain = operation.guard == null && operation.length() > 0 && grant.check(operation) == null;
        if (!isPlain || prepareCard(operation) != RemoteAccess.Registration.READY) {
            return false;
        }
        scheduler.endRun();
        operation.stage = RmaOperation.Stage.ON_CARD;
        grant.operationStarted();
        return remote.start(operation.transfer);
    }

    @Override
    public void fetch(GatherList target, long rangeId, Completion done) {
        RmaOperation operation = create();
        target.memory(0).retain();
        operation.parts.add(target.memory(0), target.offset(0), target.totalBytes());
        operation.aim(Transfer.Kind.READ, rangeId, 0, done);
        append(operation);
        scheduler.pumpSoon();
    }

    /** Leaves an operation for the next pump. */
    void append(RmaOperation operation) {
        track(operation);
        waiting.add(operation);
    }

    private void track(RmaOperation operation) {
        operation.id = live.add(operation);
    }

    /** Makes a WRITE the precondition of a message, so that it is issued in the message's place in its lane. */
    Precondition asPrecondition(RmaOperation write) {
        write.isOrdered = true;
        return new Precondition() {
            @Override
            public void onQueued() {
                track(write);
            }

            @Override
            public Status check() {
                return issue(write);
            }
        };
    }

    public void pump() {
        admit();
        futures.pump();
        for (int left = waiting.size(); left > 0; left--) {
            RmaOperation next = waiting.remove();
            if (issue(next) == Status.WAITING) {
                waiting.addFirst(next);
                return;
            }
        }
    }

    private void admit() {
        for (RmaOperation operation = handoff.take(); operation != null; operation = handoff.take()) {
            append(operation);
        }
    }

    /** Answers {@code MET} once all of it is on its way, ahead of any later frame. */
    private Status issue(RmaOperation operation) {
        if (operation.stage == RmaOperation.Stage.NEW) {
            RemoteGrant grant = operation.grant;
            FarwireException refusal =
                    operation.isUnwanted() ? cancelled() : grant == null ? null : grant.check(operation);
            if (refusal != null || operation.length() == 0) {
                finish(operation, 0, refusal);
                return refusal == null ? Status.MET : Status.FAILED;
            }
            RemoteAccess.Registration registration = prepareCard(operation);
            if (registration == RemoteAccess.Registration.PENDING) {
                return Status.WAITING;
            }
            operation.stage = registration == RemoteAccess.Registration.READY
                    ? RmaOperation.Stage.ON_CARD
                    : RmaOperation.Stage.IN_FRAMES;
            if (grant != null) {
                grant.operationStarted();
                if (operation.stage == RmaOperation.Stage.IN_FRAMES && !operation.isAtomic()) {
                    counters.add(Metric.REGION_BYTES_IN_FRAMES, operation.length());
                }
            }
        }
        if (operation.stage == RmaOperation.Stage.ON_CARD) {
            return startOnCard(operation);
        }
        if (sendFrames(operation)) {
            return Status.MET;
        }
        return operation.abandoned ? drop(operation) : Status.WAITING;
    }

    /** The card has access from the first request that is staged until the last has completed. */
    private Status startOnCard(RmaOperation operation) {
        RangeTransfer transfer = operation.transfer;
        if (!operation.beginAccess()) {
            return drop(operation);
        }
        if (operation.isUnwanted()) {
            operation.abandoned = true;
            remote.giveUp(transfer);
            return Status.FAILED;
        }
        if (remote.start(transfer)) {
            return Status.MET;
        }
        if (!transfer.hasBegun()) {
            operation.endAccess();
        }
        return Status.WAITING;
    }

    /** Ends an abandoned operation that neither the card nor the peer will answer. */
    private Status drop(RmaOperation operation) {
        conclude(operation, 0);
        return Status.FAILED;
    }

    private static FarwireException cancelled() {
        return new FarwireException(
                FarwireException.Code.CANCELLED, "The operation was given up, since a stage of its future was ended.");
    }

    /** The owner's CPU performs every atomic operation. So each is a frame, and happens once whatever becomes of a path. */
    private RemoteAccess.Registration prepareCard(RmaOperation operation) {
        if (operation.isAtomic()) {
            return RemoteAccess.Registration.REFUSED;
        }
        boolean reads = operation.kind == Transfer.Kind.READ;
        RangeTransfer.Kind kind = reads
                ? RangeTransfer.Kind.READ
                : operation.isOrdered ? RangeTransfer.Kind.ORDERED_WRITE : RangeTransfer.Kind.WRITE;
        operation.transfer.aim(kind, operation.rangeId, operation.offset);
        return remote.register(operation.rangeId, operation.parts, reads);
    }

    private boolean sendFrames(RmaOperation operation) {
        switch (operation.kind) {
            case READ -> ask(Frames.READ, operation).word(operation.length()).send();
            case COMPARE_AND_SWAP, FETCH_AND_ADD ->
                ask(
                                operation.kind == Transfer.Kind.FETCH_AND_ADD
                                        ? Frames.FETCH_AND_ADD
                                        : Frames.COMPARE_AND_SWAP,
                                operation)
                        .word(operation.operand)
                        .word(operation.replacement)
                        .send();
            case WRITE -> {
                if (!pieces.write(Frames.WRITE, RmaOperation.WRITE_PREFIX, operation)) {
                    return false;
                }
            }
        }
        operation.stage = RmaOperation.Stage.ASKED;
        return true;
    }

    private ControlFrameWriter ask(int type, RmaOperation operation) {
        return control.begin(type).word(operation.id).word(operation.rangeId).word(operation.offset);
    }

    public void onData(Fields frame) {
        RmaOperation operation = answered(frame, true);
        int length = frame.remaining();
        Protocol.check(length <= operation.length() - operation.moved, "more data than was read");
        if (operation.beginAccess()) {
            operation.parts.write(operation.moved, frame.memory(), frame.position(), length);
            counters.add(Metric.BYTES_COPIED, length);
            operation.endAccess();
        }
        operation.moved += length;
        if (operation.moved == operation.length()) {
            conclude(operation, 0);
        }
    }

    public void onResult(Fields frame) {
        conclude(answered(frame, false), frame.next());
    }

    private RmaOperation answered(Fields frame, boolean withData) {
        RmaOperation operation = live.named(frame.next(), "a region operation");
        Protocol.check(
                operation.stage == RmaOperation.Stage.ASKED && (operation.kind == Transfer.Kind.READ) == withData,
                "an answer that does not fit its region operation");
        return operation;
    }

    void onCardDone(RmaOperation operation, RangeTransfer.Outcome how) {
        operation.endAccess();
        if (how == RangeTransfer.Outcome.SENT_IN_FRAMES) {
            // An empty last piece arrives behind the rest, so its answer proves that all is in place.
            ask(Frames.WRITE, operation).send();
            operation.stage = RmaOperation.Stage.ASKED;
        } else if (how == RangeTransfer.Outcome.INTERRUPTED && !operation.abandoned) {
            sendFrames(operation);
        } else {
            conclude(operation, 0);
        }
    }

    private void conclude(RmaOperation operation, long value) {
        RemoteGrant grant = operation.grant;
        if (grant != null) {
            boolean read = operation.kind == Transfer.Kind.READ;
            long bytes = operation.abandoned ? 0 : operation.length();
            counters.add(read ? Metric.REGION_BYTES_READ : Metric.REGION_BYTES_WRITTEN, bytes);
            grant.operationEnded();
        }
        finish(operation, value, operation.abandoned ? cancelled() : null);
    }

    private void finish(RmaOperation operation, long value, @Nullable FarwireException failure) {
        Completion done = Objects.requireNonNull(operation.done);
        operation.endAccess();
        live.remove(operation.id);
        if (mayHoldOthersUp(operation)) {
            scheduler.pumpSoon();
        }
        if (operation.grant != null) {
            quota.release();
        }
        discard(operation);
        try {
            done.onComplete(value, failure);
        } catch (Throwable thrown) {
            scheduler.callbackFailed(thrown);
        }
    }

    /** Whether a lane, another operation or a close may be waiting for its end. A needless pump would delay the application. */
    private boolean mayHoldOthersUp(RmaOperation operation) {
        boolean isForLane = operation.grant == null || operation.isOrdered;
        return isForLane || !waiting.isEmpty() || !futures.isEmpty() || !quota.hasSpace() || !isAccepting();
    }

    /** The bytes of large messages that the peer has been asked for in frames, and has not sent. */
    public long missingFetchBytes() {
        return live.size() == 0
                ? 0
                : live.all().stream()
                        .filter(operation -> operation.grant == null && operation.stage == RmaOperation.Stage.ASKED)
                        .mapToLong(operation -> operation.length() - operation.moved)
                        .sum();
    }

    /** Refuses the application's later operations. Any thread. */
    public void stopAccepting() {
        futures.stopAccepting();
        handoff.close();
    }

    boolean isAccepting() {
        return !handoff.isClosed();
    }

    public boolean isIdle() {
        return futures.isEmpty() && handoff.isEmpty() && live.size() == 0;
    }

    public long oldestNanos(long now) {
        return live.oldestNanos(now);
    }

    /** Ends every operation. The link is closed, so the card no longer uses their memory. */
    public void end(FarwireException cause) {
        futures.end(cause);
        admit();
        waiting.clear();
        for (RmaOperation operation : live.all()) {
            boolean harmless = operation.stage == RmaOperation.Stage.NEW || operation.kind == Transfer.Kind.READ;
            finish(operation, 0, Failures.endedBy(cause, harmless));
        }
    }
}
