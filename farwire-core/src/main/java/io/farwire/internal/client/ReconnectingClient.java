package io.farwire.internal.client;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.Endpoint;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Priority;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.rpc.BlockingRequester;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.runtime.memory.WaitingBytes;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** What the views of one client share. It takes their calls, from any thread, within the memory budget, and hands them to its loop. */
public final class ReconnectingClient {
    private final EventLoop loop;
    private final MemoryPool pool;
    private final BooleanSupplier mayBlock;

    private final PendingCalls calls;
    private final Dialer dialer;
    private final Runnable onClosed;
    private final Map<String, LaneAdmission> lanes = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /**
     * Makes it, and does not connect yet.
     *
     * @param endpoint one that keeps its connections on {@code loop}
     * @param onClosed runs on the loop, once it has closed
     */
    public ReconnectingClient(
            Endpoint endpoint,
            EventLoop loop,
            NodeContext node,
            BooleanSupplier mayBlock,
            List<Address> addresses,
            Handler handler,
            byte[] greeting,
            Runnable onClosed) {
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException("A client needs at least one address.");
        }
        if (Handler.blocking().equals(Objects.requireNonNull(handler))) {
            throw new IllegalArgumentException(
                    "A client's connections come and go, so they cannot be in the blocking style. Give it a handler.");
        }
        this.loop = loop;
        this.pool = node.pool();
        this.mayBlock = mayBlock;
        this.onClosed = onClosed;
        calls = new PendingCalls(loop);
        dialer = new Dialer(
                endpoint, List.copyOf(addresses), handler, Greeting.checked(greeting), loop, node.random(), calls);
        calls.use(dialer);
    }

    /** On the default lane, with no request marked as idempotent. */
    public Client view() {
        return new ClientView(this, new PendingCalls.Options("", lane("", Priority.NORMAL), false));
    }

    /** Throws now what each connection would. */
    synchronized LaneAdmission lane(String name, Priority priority) {
        OutgoingLanes.checkName(name);
        if (lanes.size() == Frames.MOST_LANES && !lanes.containsKey(name)) {
            throw OutgoingLanes.tooMany();
        }
        LaneAdmission lane = lanes.computeIfAbsent(name, _ -> new LaneAdmission(priority, loop, pool.budget()));
        OutgoingLanes.checkPriority(name, lane.priority(), priority);
        return lane;
    }

    CompletableFuture<Message> request(PendingCalls.Options options, MemorySegment[] parts, Duration timeout) {
        long length = Segments.totalBytes(parts);
        return request(options, length, timeout, () -> {
            Memory block = pool.take(length);
            try {
                Segments.gather(parts, block.base(), block.offset());
                return BufferHandle.untracked(block, block.offset(), length);
            } catch (RuntimeException | Error unreadable) {
                block.release();
                throw unreadable;
            }
        });
    }

    CompletableFuture<Message> request(PendingCalls.Options options, Buffer body, Duration timeout) {
        BufferHandle buffer = BufferHandle.of(body, pool);
        CompletableFuture<Message> reply =
                request(options, buffer.length(), timeout, () -> buffer.untrackedSlice(0, buffer.length()));
        buffer.close();
        return reply;
    }

    private CompletableFuture<Message> request(
            PendingCalls.Options options, long length, Duration timeout, Supplier<BufferHandle> body) {
        long deadline = deadline(timeout);
        long weight = WaitingBytes.weight(length);
        CompletableFuture<Message> future = new LoopFuture<>(loop);
        try {
            reserve(options.admission(), weight, deadline);
        } catch (FarwireException refused) {
            future.completeExceptionally(refused);
            return future;
        }
        PendingCalls.Call call;
        try {
            call = calls.new Call(options, body.get(), deadline, future);
        } catch (RuntimeException | Error thrown) {
            options.admission().release(weight);
            throw thrown;
        }
        if (!loop.submit(call::start)) {
            call.release();
            future.completeExceptionally(PendingCalls.closedFailure());
        }
        var _ = future.whenComplete((_, failure) -> {
            if (failure != null) {
                loop.submit(call::cancel);
            }
        });
        return future;
    }

    private void reserve(LaneAdmission lane, long weight, long deadline) throws FarwireException {
        if (closed) {
            throw PendingCalls.closedFailure();
        }
        if (lane.tryReserve(weight, canWait())) {
            return;
        }
        if (!canWait()) {
            throw WaitingBytes.exhausted();
        }
        try {
            switch (lane.reserve(weight, deadline)) {
                case TAKEN -> {}
                case CLOSED -> throw PendingCalls.closedFailure();
                case TIMED_OUT -> throw calls.timedOut("The request could not be sent in time.");
            }
        } catch (InterruptedException _) {
            throw Failures.interruptedWait();
        }
    }

    private boolean canWait() {
        return !loop.inLoop() && mayBlock.getAsBoolean();
    }

    private long deadline(Duration timeout) {
        return Deadlines.after(loop.nanoTime(), Deadlines.nanos(timeout));
    }

    Message requestAndWait(PendingCalls.Options options, MemorySegment[] parts, Duration timeout)
            throws FarwireException, InterruptedException {
        if (!canWait()) {
            throw Failures.wouldStopLoop();
        }
        long deadline = deadline(timeout);
        return BlockingRequester.await(loop, request(options, parts, timeout), deadline);
    }

    CompletableFuture<Connection> connection(LaneAdmission lane, Duration timeout) {
        long deadline = deadline(timeout);
        if (!lane.tryReserve(WaitingBytes.LEAST, false)) {
            return CompletableFuture.failedFuture(WaitingBytes.exhausted());
        }
        CompletableFuture<Connection> future = new LoopFuture<>(loop);
        if (!loop.submit(() -> calls.awaitConnection(future, deadline))) {
            future.completeExceptionally(PendingCalls.closedFailure());
        }
        var _ = future.whenComplete((_, _) -> {
            lane.release(WaitingBytes.LEAST);
            loop.submit(() -> calls.forget(future));
        });
        return future;
    }

    /** Fails what waits, and connects no more. For the loop, outside this client's callbacks. */
    public void stop() {
        closed = true;
        lanes.values().forEach(LaneAdmission::close);
        calls.close();
        onClosed.run();
    }

    void close() {
        closed = true;
        loop.submit(() -> {
            stop();
            // The caller may have missed one that has only just opened.
            dialer.connections().forEach(Connection::close);
        });
        if (canWait()) {
            dialer.connections().forEach(Connection::close);
            // It may have ended by itself, with a loss to report.
            dialer.last().ifPresent(Connection::close);
        }
    }
}
