package io.farwire.internal.connection.rma;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.SendResult;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.IdMap;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** This end's operations on the peer's memory. The card performs each if it can; otherwise frames carry it. */
public final class RmaOperations {
    /** Large messages that one connection fetches at once, besides the application's operations. */
    public static final int MAX_FETCHES = 16;

    /** How an attempt to issue an operation went. */
    public enum Step {
        /** All of it is on its way, ahead of any later frame. */
        ISSUED,
        WAITING,
        /** It was refused, or given up before all of it had left. */
        REFUSED
    }

    private static final int WRITE_PREFIX = 3 * Long.BYTES;

    private final Line line;
    private final ObjectPool<RmaOperation> spares;
    private final Quota quota;
    private final MpscQueue<RmaOperation> handoff = new MpscQueue<>();
    private final ArrayDeque<RmaOperation> waiting = new ArrayDeque<>(1);
    private final IdMap<RmaOperation> live = new IdMap<>();

    public RmaOperations(Line line, ObjectPool<RmaOperation> spares) {
        this.line = line;
        this.spares = spares;
        this.quota = new Quota(Math.min(line.config.get(AllSettings.MAX_OPERATIONS), line.peer.maxOperations()));
    }

    /** Any thread. It goes on to {@link #submit} or {@link #discard}. */
    public RmaOperation create() {
        RmaOperation operation = spares.take();
        operation.owner = this;
        return operation;
    }

    /** Any thread. */
    public void discard(RmaOperation operation) {
        operation.parts.clear();
        operation.owner = null;
        operation.grant = null;
        operation.done = null;
        operation.guard = null;
        spares.give(operation);
    }

    /** Offers one of the application's operations to {@code queue}, and discards it if that fails. Any thread. */
    SendResult submit(RmaOperation operation, Function<RmaOperation, SendResult> queue) {
        SendResult result = SendResult.CLOSED;
        try {
            if (handoff.isClosed()) {
                return result;
            }
            if (!quota.tryAcquire()) {
                return line.space.full(Writability.OPERATIONS);
            }
            try {
                result = queue.apply(operation);
                return result;
            } finally {
                if (result != SendResult.ACCEPTED) {
                    quota.release();
                }
            }
        } finally {
            if (result != SendResult.ACCEPTED) {
                discard(operation);
            }
        }
    }

    /** The usual queue for {@link #submit}. */
    SendResult enqueue(RmaOperation operation) {
        SendResult result = handoff.offer(operation, 1, Long.MAX_VALUE);
        line.wake();
        return result;
    }

    /** A guard for an operation that has a future. Any thread. */
    AccessGuard newGuard() {
        return new AccessGuard(guard -> line.onLoop(() -> limitWait(guard)));
    }

    /** A request cannot be taken back from a card. If it does not end soon, only closing the queue pair stops it. */
    private void limitWait(AccessGuard guard) {
        Timer deadline = line.timer(
                () -> line.fail(
                        new FarwireException(
                                FarwireException.Code.TIMED_OUT,
                                "The card kept the buffers of a cancelled transfer for longer than revoke-timeout, so the connection was ended.")));
        deadline.startExcludingStalls(line.config.get(AllSettings.REVOKE_TIMEOUT));
        // The guard is entered and left only on this loop.
        guard.close(deadline::cancel);
    }

    /** Reads a large message that the peer has offered into the operation's parts. */
    public void fetch(RmaOperation operation, long opening, long address, int key, Completion done) {
        operation.aim(Transfer.Kind.READ, opening, address, key, 0, done);
        enrol(operation);
        waiting.add(operation);
        line.pumpSoon();
    }

    /** Takes charge of an operation that its lane will {@link #issue}. */
    public void enrol(RmaOperation operation) {
        operation.id = live.add(operation);
    }

    public void pump() {
        admit();
        for (int turn = waiting.size(); turn > 0; turn--) {
            RmaOperation next = waiting.remove();
            if (issue(next) == Step.WAITING) {
                waiting.addFirst(next);
                return;
            }
        }
    }

    private void admit() {
        for (RmaOperation operation = handoff.take(); operation != null; operation = handoff.take()) {
            enrol(operation);
            waiting.add(operation);
        }
    }

    public Step issue(RmaOperation operation) {
        if (operation.stage == RmaOperation.Stage.NEW) {
            RemoteGrant grant = operation.grant;
            FarwireException objection =
                    operation.isUnwanted() ? cancelled() : grant == null ? null : grant.objectionTo(operation);
            if (objection != null || operation.length() == 0) {
                finish(operation, 0, objection);
                return objection == null ? Step.ISSUED : Step.REFUSED;
            }
            RemoteAccess.Registration pinning = prepareCard(operation);
            if (pinning == RemoteAccess.Registration.PENDING) {
                return Step.WAITING;
            }
            operation.stage = pinning == RemoteAccess.Registration.READY
                    ? RmaOperation.Stage.ON_CARD
                    : RmaOperation.Stage.IN_FRAMES;
            if (grant != null) {
                grant.operationStarted();
            }
        }
        if (operation.stage == RmaOperation.Stage.ON_CARD) {
            return startOnCard(operation);
        }
        if (sendFrames(operation)) {
            return Step.ISSUED;
        }
        return operation.abandoned ? drop(operation) : Step.WAITING;
    }

    /** The card has access from the first request that is staged until the last has completed. */
    private Step startOnCard(RmaOperation operation) {
        Transfer transfer = operation.transfer;
        if (!operation.beginAccess()) {
            return drop(operation);
        }
        transfer.truncated = operation.isUnwanted();
        if (Objects.requireNonNull(line.direct).start(transfer)) {
            operation.abandoned = transfer.truncated && transfer.staged < operation.length();
            return operation.abandoned ? Step.REFUSED : Step.ISSUED;
        }
        if (transfer.staged == 0) {
            operation.endAccess();
        }
        return Step.WAITING;
    }

    /** Ends an abandoned operation that neither the card nor the peer will answer. */
    private Step drop(RmaOperation operation) {
        conclude(operation, 0);
        return Step.REFUSED;
    }

    private static FarwireException cancelled() {
        return new FarwireException(
                FarwireException.Code.CANCELLED, "The operation was given up, since a stage of its future was ended.");
    }

    private RemoteAccess.Registration prepareCard(RmaOperation operation) {
        RemoteAccess direct = line.direct;
        if (direct == null) {
            return RemoteAccess.Registration.REFUSED;
        }
        if (operation.isAtomic()) {
            // The owner chooses the agent, and only an owner of an earlier release chooses its card.
            boolean both = direct.hasAtomics()
                    && Objects.requireNonNull(operation.grant).hasCardAtomics();
            return both ? RemoteAccess.Registration.READY : RemoteAccess.Registration.REFUSED;
        }
        return direct.register(operation.parts, operation.transfer.kind == Transfer.Kind.READ);
    }

    private boolean sendFrames(RmaOperation operation) {
        Transfer transfer = operation.transfer;
        switch (transfer.kind) {
            case READ -> ask(Frames.READ, operation).word(operation.length()).send();
            case COMPARE_AND_SWAP, FETCH_AND_ADD ->
                ask(
                                transfer.kind == Transfer.Kind.FETCH_AND_ADD
                                        ? Frames.FETCH_AND_ADD
                                        : Frames.COMPARE_AND_SWAP,
                                operation)
                        .word(transfer.operand)
                        .word(transfer.replacement)
                        .send();
            case WRITE -> {
                if (!sendPieces(operation)) {
                    return false;
                }
            }
        }
        operation.stage = RmaOperation.Stage.ASKED;
        return true;
    }

    private ControlFrameWriter ask(int type, RmaOperation operation) {
        return line.control
                .begin(type)
                .word(operation.id)
                .word(operation.openingId)
                .word(operation.offset);
    }

    private boolean sendPieces(RmaOperation operation) {
        long pause = operation.moved + Line.TURN_BYTES;
        for (long left = operation.length() - operation.moved; left > 0; ) {
            if (operation.moved >= pause) {
                line.pumpSoon();
                return false;
            }
            int length = (int) Math.min(left, line.link.maxFrameBytes() - WRITE_PREFIX);
            long at = line.link.claim(WRITE_PREFIX + length);
            if (at == Link.NO_SPACE || !operation.beginAccess()) {
                return false;
            }
            left -= length;
            MemorySegment out = line.link.claimed();
            out.set(Wire.LONG, at, left == 0 ? operation.id : IdAllocator.NONE);
            out.set(Wire.LONG, at + Long.BYTES, operation.openingId);
            out.set(Wire.LONG, at + 2 * Long.BYTES, operation.offset + operation.moved);
            operation.parts.read(operation.moved, out, at + WRITE_PREFIX, length);
            line.link.commit(Frames.WRITE, WRITE_PREFIX + length);
            line.counters.add(Metric.BYTES_COPIED, length);
            operation.moved += length;
            operation.endAccess();
        }
        return true;
    }

    public void onData(Fields frame) {
        RmaOperation operation = answered(frame, true);
        int length = frame.remaining();
        Protocol.check(length <= operation.length() - operation.moved, "more data than was read");
        if (operation.beginAccess()) {
            operation.parts.write(operation.moved, frame.memory(), frame.position(), length);
            line.counters.add(Metric.BYTES_COPIED, length);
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
                operation.stage == RmaOperation.Stage.ASKED
                        && (operation.transfer.kind == Transfer.Kind.READ) == withData,
                "an answer that does not fit its region operation");
        return operation;
    }

    void onCardDone(RmaOperation operation, long value) {
        operation.endAccess();
        if (operation.transfer.kind == Transfer.Kind.WRITE
                && !Objects.requireNonNull(line.direct).writesCompleteInPlace()) {
            // An empty last piece arrives behind the card's data, so its answer proves that the data is in place.
            ask(Frames.WRITE, operation).send();
            operation.stage = RmaOperation.Stage.ASKED;
        } else {
            conclude(operation, value);
        }
    }

    private void conclude(RmaOperation operation, long value) {
        RemoteGrant grant = operation.grant;
        if (grant != null) {
            boolean read = operation.transfer.kind == Transfer.Kind.READ;
            long bytes = operation.abandoned ? 0 : operation.length();
            line.counters.add(read ? Metric.REGION_BYTES_READ : Metric.REGION_BYTES_WRITTEN, bytes);
            grant.operationEnded();
        }
        finish(operation, value, operation.abandoned ? cancelled() : null);
    }

    private void finish(RmaOperation operation, long value, @Nullable FarwireException failure) {
        Completion done = Objects.requireNonNull(operation.done);
        operation.endAccess();
        live.remove(operation.id);
        if (operation.grant != null) {
            quota.release();
        }
        discard(operation);
        line.pumpSoon();
        try {
            done.onComplete(value, failure);
        } catch (Throwable thrown) {
            line.callbackFailed(thrown);
        }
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

    public boolean hasSpace() {
        return quota.hasSpace();
    }

    int limit() {
        return quota.limit();
    }

    /** Refuses the application's later operations. Any thread. */
    public void stopAccepting() {
        handoff.close();
    }

    public boolean isIdle() {
        return handoff.isEmpty() && live.size() == 0;
    }

    public long oldestNanos(long now) {
        return live.oldestNanos(now);
    }

    /** Ends every operation. The link is closed, so the card has let go of their memory. */
    public void end(FarwireException cause) {
        admit();
        waiting.clear();
        for (RmaOperation operation : live.all()) {
            boolean harmless =
                    operation.stage == RmaOperation.Stage.NEW || operation.transfer.kind == Transfer.Kind.READ;
            finish(operation, 0, Failures.endedBy(cause, harmless));
        }
    }
}
