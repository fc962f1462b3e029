package io.farwire.internal.connection.send;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.runtime.memory.WaitingBytes;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The sends whose futures wait for room, in place of their threads. Any thread may use it. */
public final class AsyncSender {

    /** What a waiting item is for. The loop calls it, unless the item is refused at once. */
    public interface Purpose {
        /** Takes what the item needs beside room in the lane. */
        default boolean tryAcquire() {
            return true;
        }

        /** It is the item's turn. Returns false to drop it. */
        boolean start(SendOperation item);

        void fail(FarwireException why);
    }

    private final MessageSender sender;
    private final BlockingSender blocking;
    private final SendLane lane;
    private final SendOperations items;
    private final WaitingOperations waiting;
    private final EventLoop loop;
    private final MemoryPool pool;
    private final AcceptedFuture acceptedAtOnce;

    /** The threads that wait for the budget. A later one must not pass them. */
    private final AtomicInteger awaitingBudget = new AtomicInteger();

    public AsyncSender(
            MessageSender sender,
            BlockingSender blocking,
            SendLane lane,
            SendOperations items,
            WaitingOperations waiting,
            EventLoop loop,
            MemoryPool pool) {
        this.sender = sender;
        this.blocking = blocking;
        this.lane = lane;
        this.items = items;
        this.waiting = waiting;
        this.loop = loop;
        this.pool = pool;
        this.acceptedAtOnce = new AcceptedFuture(loop);
    }

    /** Whether a blocking call has to queue behind futures. */
    public boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Whether a payload of this size may be offered as a {@code try} call would, with no risk of a refusal. */
    public boolean hasRoomFor(long length) {
        return waiting.isEmpty() && !lane.isFull() && blocking.mayGoAtOnce(length);
    }

    public CompletableFuture<Void> send(MemorySegment message) {
        return mayCompleteAtOnce(message.byteSize()) && offer(message) == SendResult.ACCEPTED
                ? acceptedAtOnce
                : enqueue(message, waiting.never());
    }

    private SendResult offer(MemorySegment message) {
        return blocking.areAllowed() ? sender.sendSoon(message) : sender.send(message, 0, message.byteSize());
    }

    private CompletableFuture<Void> enqueue(MemorySegment message, long deadline) {
        CompletableFuture<Void> accepted = new LoopFuture<>(loop);
        enqueue(Frames.MESSAGE, new MemorySegment[] {message}, deadline, accepted, new Acceptance(accepted));
        return accepted;
    }

    public CompletableFuture<Void> send(Buffer message) {
        return mayCompleteAtOnce(0) && sender.send(message, null) == SendResult.ACCEPTED
                ? acceptedAtOnce
                : enqueue(message, waiting.never());
    }

    private CompletableFuture<Void> enqueue(Buffer message, long deadline) {
        CompletableFuture<Void> accepted = new LoopFuture<>(loop);
        enqueue(Frames.MESSAGE, message, deadline, accepted, new Acceptance(accepted));
        return accepted;
    }

    private boolean mayCompleteAtOnce(long length) {
        return acceptedAtOnce.allowsAnother() && hasRoomFor(length);
    }

    /** A blocking send that takes its place behind the futures. */
    public void sendAndWait(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException {
        blocking.checkAllowed();
        long deadline = blocking.deadline(timeout);
        await(enqueue(message, deadline), deadline);
    }

    /** As the other {@code sendAndWait}. If it throws, the buffer is still the caller's. */
    public void sendAndWait(Buffer message, Duration timeout) throws FarwireException, InterruptedException {
        blocking.checkAllowed();
        long deadline = blocking.deadline(timeout);
        await(enqueue(BufferHandle.of(message, pool).untrackedSlice(0, message.length()), deadline), deadline);
        message.close();
    }

    private void await(CompletableFuture<Void> accepted, long deadline) throws FarwireException, InterruptedException {
        try {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (!Waits.await(loop, blocking.left(deadline), accepted) && accepted.cancel(false)) {
                throw blocking.noSpace();
            }
        } catch (InterruptedException interrupted) {
            if (accepted.cancel(false) || accepted.isCompletedExceptionally()) {
                throw interrupted;
            }
            Thread.currentThread().interrupt();
        }
        if (accepted.isCompletedExceptionally()) {
            throw Failures.rethrown(Failures.of(accepted.exceptionNow()));
        }
    }

    /** Completing the future comes first, since that settles the race with a caller who cancels it. */
    private record Acceptance(CompletableFuture<Void> accepted) implements Purpose {
        @Override
        public boolean start(SendOperation item) {
            return accepted.complete(null);
        }

        @Override
        public void fail(FarwireException why) {
            accepted.completeExceptionally(why);
        }
    }

    /** Queues a copy of the parts. Ending {@code future} withdraws it. */
    public void enqueue(int kind, MemorySegment[] parts, long deadline, CompletableFuture<?> future, Purpose purpose) {
        long length = Segments.totalBytes(parts);
        enqueue(length, deadline, future, purpose, hasWaited -> {
            Memory block = hasWaited ? items.block(length) : pool.take(length);
            return block == null ? null : items.copyOf(kind, IdAllocator.NONE, block, parts);
        });
    }

    /** Queues a buffer, which it takes. */
    public void enqueue(int kind, Buffer body, long deadline, CompletableFuture<?> future, Purpose purpose) {
        BufferHandle buffer = BufferHandle.of(body, pool);
        enqueue(buffer.length(), deadline, future, purpose, _ -> items.sharing(kind, IdAllocator.NONE, buffer));
        buffer.close();
    }

    private interface Maker {
        /** Returns null if the caller has waited, and has to wait for the budget too. */
        @Nullable
        SendOperation make(boolean hasWaited);
    }

    private void enqueue(long length, long deadline, CompletableFuture<?> future, Purpose purpose, Maker maker) {
        long weight = WaitingBytes.weight(length);
        boolean mayBlock = blocking.areAllowed();
        try {
            SendResult result = lane.checkIgnoringBound(length);
            boolean isNext = !mayBlock || awaitingBudget.get() == 0;
            if (result == SendResult.ACCEPTED && isNext && waiting.bytes().tryAdd(weight, mayBlock)) {
                add(weight, deadline, future, purpose, () -> maker.make(false));
            } else if (result == SendResult.ACCEPTED && !mayBlock) {
                throw WaitingBytes.exhausted();
            } else if (result == SendResult.ACCEPTED) {
                result = addInTurn(length, deadline, future, purpose, maker);
            }
            if (result != SendResult.ACCEPTED) {
                throw lane.refusal(result);
            }
        } catch (FarwireException refused) {
            purpose.fail(refused);
        } catch (InterruptedException _) {
            purpose.fail(Failures.interruptedWait());
        }
    }

    private SendResult addInTurn(long length, long deadline, CompletableFuture<?> future, Purpose purpose, Maker maker)
            throws FarwireException, InterruptedException {
        long weight = WaitingBytes.weight(length);
        awaitingBudget.incrementAndGet();
        try {
            return blocking.inOrder(length, deadline, () -> waiting.bytes().hasRoomFor(weight), () -> {
                waiting.bytes().add(weight);
                return add(weight, deadline, future, purpose, () -> maker.make(true));
            });
        } finally {
            awaitingBudget.decrementAndGet();
        }
    }

    /** Takes over the weight. */
    private SendResult add(
            long weight,
            long deadline,
            CompletableFuture<?> future,
            Purpose purpose,
            Supplier<@Nullable SendOperation> maker) {
        SendOperation item = null;
        Item operation = null;
        try {
            item = maker.get();
            operation = item == null ? null : new Item(weight, deadline, item, purpose);
        } finally {
            if (operation == null) {
                waiting.bytes().remove(weight);
                if (item != null) {
                    items.discard(item);
                }
            }
        }
        if (operation == null) {
            return SendResult.FULL;
        }
        waiting.add(operation, future);
        return SendResult.ACCEPTED;
    }

    private final class Item extends WaitingOperations.Operation {
        private final SendOperation item;
        private final Purpose purpose;

        Item(long weight, long deadline, SendOperation item, Purpose purpose) {
            super(weight, deadline);
            this.item = item;
            this.purpose = purpose;
        }

        @Override
        protected boolean isMessage() {
            return item.kind == Frames.MESSAGE;
        }

        @Override
        protected boolean tryAcquire() {
            return !lane.isFull() && purpose.tryAcquire();
        }

        @Override
        protected void start() {
            if (purpose.start(item)) {
                lane.append(item);
            } else {
                items.discard(item);
            }
        }

        @Override
        protected void fail(FarwireException why) {
            items.discard(item);
            purpose.fail(why);
        }
    }
}
