package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Transfer;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A grant, at the end that received it. Everything that would break the connection is caught here first. */
final class RemoteGrant implements RemoteRegion {
    /** What the owner's {@code GRANT} frame says. */
    record Descriptor(long token, long rangeId, long length, int rights) {}

    private final MessageSender sender;
    private final Promises promises;
    private final ControlFrameWriter control;
    private final MemoryPool pool;
    private final RmaSubmitter submitter;
    private final AsyncSender queue;
    private final Descriptor descriptor;
    private boolean revoked;
    private int inFlight;

    RemoteGrant(
            Descriptor descriptor,
            RmaSubmitter submitter,
            MessageSender sender,
            AsyncSender queue,
            Promises promises,
            ControlFrameWriter control,
            MemoryPool pool) {
        this.descriptor = descriptor;
        this.submitter = submitter;
        this.sender = sender;
        this.promises = promises;
        this.control = control;
        this.pool = pool;
        this.queue = queue;
    }

    @Override
    public long length() {
        return descriptor.length();
    }

    @Override
    public Set<Access> rights() {
        return AccessBits.of(descriptor.rights());
    }

    @Override
    public CompletableFuture<Void> read(long offset, Buffer... into) {
        return transferAsync(Transfer.Kind.READ, offset, into, submitter::submitInTurn);
    }

    @Override
    public CompletableFuture<Void> write(long offset, Buffer... from) {
        return transferAsync(Transfer.Kind.WRITE, offset, from, submitter::submitInTurn);
    }

    @Override
    public CompletableFuture<Void> writeThenSend(long offset, MemorySegment message, Buffer... from) {
        Objects.requireNonNull(message);
        return transferAsync(
                Transfer.Kind.WRITE,
                offset,
                from,
                (write, promise) -> submitter.submitAheadOf(write, promise, message, sender, queue));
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
        return transfer(Transfer.Kind.READ, offset, BufferHandle.writable(into, pool), done);
    }

    @Override
    public SendResult tryWrite(long offset, Buffer from, Completion done) {
        return transfer(Transfer.Kind.WRITE, offset, BufferHandle.of(from, pool), done);
    }

    @Override
    public SendResult tryCompareAndSwap(long offset, long expected, long replacement, Completion done) {
        return submitter.submit(atomic(Transfer.Kind.COMPARE_AND_SWAP, offset, expected, replacement, done));
    }

    @Override
    public SendResult tryFetchAndAdd(long offset, long delta, Completion done) {
        return submitter.submit(atomic(Transfer.Kind.FETCH_AND_ADD, offset, delta, 0, done));
    }

    private SendResult transfer(Transfer.Kind kind, long offset, BufferHandle buffer, Completion done) {
        RmaOperation operation = aimed(kind, offset, done);
        buffer.addTo(operation.parts, buffer.length());
        return submitter.submit(operation);
    }

    private RmaOperation atomic(Transfer.Kind kind, long offset, long operand, long replacement, Completion done) {
        RmaOperation operation = aimed(kind, offset, done);
        operation.operand = operand;
        operation.replacement = replacement;
        return operation;
    }

    private CompletableFuture<Long> atomicAsync(Transfer.Kind kind, long offset, long operand, long replacement) {
        Promise<Long> promise = promises.ofValue(new AccessGuard());
        submitter.submitInTurn(atomic(kind, offset, operand, replacement, promise), promise);
        return promise.future();
    }

    private CompletableFuture<Void> transferAsync(
            Transfer.Kind kind, long offset, Buffer[] buffers, BiConsumer<RmaOperation, Promise<?>> submit) {
        List<BufferHandle> handles = Arrays.stream(buffers)
                .map(buffer -> kind == Transfer.Kind.READ
                        ? BufferHandle.writable(buffer, pool)
                        : BufferHandle.of(buffer, pool))
                .toList();
        AccessGuard guard = submitter.newGuard();
        Promise<Void> promise = promises.ofNothing(guard);
        RmaOperation operation = aimed(kind, offset, promise);
        operation.guard = guard;
        handles.forEach(handle -> handle.addTo(operation.parts, handle.length()));
        submit.accept(operation, promise);
        return promise.future();
    }

    private RmaOperation aimed(Transfer.Kind kind, long offset, Completion done) {
        Objects.requireNonNull(done);
        RmaOperation operation = submitter.create();
        operation.aim(kind, descriptor.rangeId(), offset, done);
        operation.grant = this;
        return operation;
    }

    /** Why the operation must not be sent, if there is a reason. */
    @Nullable
    FarwireException check(RmaOperation operation) {
        if (revoked) {
            return Failures.undelivered(Code.UNKNOWN_REGION, "The peer has revoked this grant.");
        }
        Access needed = operation.isAtomic()
                ? Access.ATOMIC
                : operation.kind == Transfer.Kind.READ ? Access.READ : Access.WRITE;
        if ((descriptor.rights() & AccessBits.bit(needed)) == 0) {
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
            control.begin(Frames.RELEASE).word(descriptor.rangeId()).send();
        }
    }
}
