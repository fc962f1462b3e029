package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A grant, at the end that received it. Everything that would break the connection is caught here first. */
final class RemoteGrant implements RemoteRegion {
    /** What the owner's {@code GRANT} frame says. */
    record Descriptor(
            long token, long openingId, long length, int rights, long address, int key, boolean cardAtomics) {}

    private final RemoteGrants directory;
    private final Line line;
    private final RmaOperations operations;
    private final Function<RmaOperation, SendResult> usualQueue;
    private final Descriptor terms;
    private boolean revoked;
    private int inFlight;

    RemoteGrant(RemoteGrants directory, Line line, RmaOperations operations, Descriptor terms) {
        this.directory = directory;
        this.line = line;
        this.operations = operations;
        this.usualQueue = operations::enqueue;
        this.terms = terms;
    }

    @Override
    public long length() {
        return terms.length();
    }

    @Override
    public Set<Access> rights() {
        return AccessBits.of(terms.rights());
    }

    @Override
    public CompletableFuture<Void> read(long offset, Buffer... into) {
        return transferAsync(Transfer.Kind.READ, offset, into, usualQueue);
    }

    @Override
    public CompletableFuture<Void> write(long offset, Buffer... from) {
        return transferAsync(Transfer.Kind.WRITE, offset, from, usualQueue);
    }

    @Override
    public CompletableFuture<Void> writeThenSend(long offset, MemorySegment message, Buffer... from) {
        return transferAsync(Transfer.Kind.WRITE, offset, from, write -> directory.chain.send(write, message));
    }

    @Override
    public CompletableFuture<Long> compareAndSwap(long offset, long expected, long replacement) {
        return atomicAsync(Transfer.Kind.COMPARE_AND_SWAP, offset, expected, replacement);
    }

    @Override
    public CompletableFuture<Long> fetchAndAdd(long offset, long delta) {
        return atomicAsync(Transfer.Kind.FETCH_AND_ADD, offset, delta, 0);
    }

    @Override
    public SendResult tryRead(long offset, Buffer into, Completion done) {
        return transfer(Transfer.Kind.READ, offset, BufferHandle.writable(into, line.pool), done);
    }

    @Override
    public SendResult tryWrite(long offset, Buffer from, Completion done) {
        return transfer(Transfer.Kind.WRITE, offset, BufferHandle.of(from, line.pool), done);
    }

    @Override
    public SendResult tryCompareAndSwap(long offset, long expected, long replacement, Completion done) {
        return atomic(Transfer.Kind.COMPARE_AND_SWAP, offset, expected, replacement, done);
    }

    @Override
    public SendResult tryFetchAndAdd(long offset, long delta, Completion done) {
        return atomic(Transfer.Kind.FETCH_AND_ADD, offset, delta, 0, done);
    }

    private SendResult transfer(Transfer.Kind kind, long offset, BufferHandle buffer, Completion done) {
        RmaOperation operation = aimed(kind, offset, done);
        buffer.addTo(operation.parts, buffer.length());
        return operations.submit(operation, usualQueue);
    }

    private SendResult atomic(Transfer.Kind kind, long offset, long operand, long replacement, Completion done) {
        RmaOperation operation = aimed(kind, offset, done);
        operation.transfer.operand = operand;
        operation.transfer.replacement = replacement;
        return operations.submit(operation, usualQueue);
    }

    private CompletableFuture<Long> atomicAsync(Transfer.Kind kind, long offset, long operand, long replacement) {
        Promise<Long> promise = Promise.ofValue(line, new AccessGuard());
        return future(atomic(kind, offset, operand, replacement, promise), promise);
    }

    private CompletableFuture<Void> transferAsync(
            Transfer.Kind kind, long offset, Buffer[] buffers, Function<RmaOperation, SendResult> queue) {
        List<BufferHandle> handles = Arrays.stream(buffers)
                .map(buffer -> kind == Transfer.Kind.READ
                        ? BufferHandle.writable(buffer, line.pool)
                        : BufferHandle.of(buffer, line.pool))
                .toList();
        AccessGuard guard = operations.newGuard();
        Promise<Void> promise = Promise.ofNothing(line, guard);
        RmaOperation operation = aimed(kind, offset, promise);
        operation.guard = guard;
        handles.forEach(handle -> handle.addTo(operation.parts, handle.length()));
        return future(operations.submit(operation, queue), promise);
    }

    private RmaOperation aimed(Transfer.Kind kind, long offset, Completion done) {
        Objects.requireNonNull(done);
        RmaOperation operation = operations.create();
        operation.aim(kind, terms.openingId(), terms.address(), terms.key(), offset, done);
        operation.grant = this;
        return operation;
    }

    private <T> CompletableFuture<T> future(SendResult answer, Promise<T> promise) {
        if (answer == SendResult.FULL) {
            promise.fail(Failures.undelivered(
                    Code.LIMIT,
                    "The send queue is full, or %d region operations are in flight. Wait for some, or raise max-operations at both ends."
                            .formatted(operations.limit())));
        } else if (answer != SendResult.ACCEPTED) {
            promise.fail(line.refusal(answer));
        }
        return promise.future();
    }

    /** Why the operation must not be sent, if there is a reason. */
    @Nullable
    FarwireException objectionTo(RmaOperation operation) {
        if (revoked) {
            return Failures.undelivered(Code.UNKNOWN_REGION, "The peer has revoked this grant.");
        }
        Access needed = operation.isAtomic()
                ? Access.ATOMIC
                : operation.transfer.kind == Transfer.Kind.READ ? Access.READ : Access.WRITE;
        if ((terms.rights() & AccessBits.bit(needed)) == 0) {
            return Failures.undelivered(
                    Code.ACCESS_DENIED,
                    "This needs the %s right, and the grant has only %s.".formatted(needed, rights()));
        }
        if (operation.offset < 0 || operation.offset > length() - operation.length()) {
            return Failures.undelivered(
                    Code.BAD_RANGE,
                    "%d bytes at offset %d lie outside the grant's %d bytes."
                            .formatted(operation.length(), operation.offset, length()));
        }
        if (operation.isAtomic() && operation.offset % Long.BYTES != 0) {
            return Failures.undelivered(
                    Code.BAD_RANGE, "An atomic operation needs a multiple of 8, not offset " + operation.offset + ".");
        }
        return null;
    }

    boolean hasCardAtomics() {
        return terms.cardAtomics();
    }

    void operationStarted() {
        inFlight++;
    }

    void operationEnded() {
        inFlight--;
        releaseIfDone();
    }

    void revoke() {
        revoked = true;
        releaseIfDone();
    }

    private void releaseIfDone() {
        if (revoked && inFlight == 0) {
            line.control.begin(Frames.RELEASE).word(terms.openingId()).send();
        }
    }
}
