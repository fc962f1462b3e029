package io.farwire.internal.connection.send;

import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.MessageWriter;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.Precondition;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.lane.flow.MessageRun;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The forms in which a message can be offered, each turned into the cheapest thing that its lane takes. Any thread. */
public final class MessageSender {
    private final SendOperations items;
    private final Writability writability;
    private final MemoryPool pool;
    private final SendLane lane;
    private final MessageRun run;
    private final DirectCalls direct;

    /** The lane's progress when a caller last waited for it in vain. Threads may lose each other's values, which does no harm. */
    private long stalledAt = -1;

    public MessageSender(
            SendLane lane, SendOperations items, Writability writability, DirectCalls direct, MemoryPool pool) {
        this.direct = direct;
        this.lane = lane;
        this.run = lane.run();
        this.items = items;
        this.writability = writability;
        this.pool = pool;
    }

    public SendResult send(MemorySegment source, long offset, long length) {
        return run.tryAppend(source, offset, length) ? SendResult.ACCEPTED : sendAlone(source, offset, length);
    }

    private SendResult sendAlone(MemorySegment source, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        return lane.tryWriteMessage(source, offset, length) || tryWriteDirectly(source, offset, length)
                ? SendResult.ACCEPTED
                : enqueue(source, offset, length);
    }

    public MessageWriter newWriter(ConnectionScheduler scheduler) {
        return new InPlaceWriter(this, lane, scheduler);
    }

    /** For a small message that {@link SendLane#check} has allowed, and that must not be refused for want of room. */
    SendResult sendIgnoringBound(MemorySegment source, int length) {
        if (lane.tryWriteMessage(source, 0, length) || tryWriteDirectly(source, 0, length)) {
            return SendResult.ACCEPTED;
        }
        if (lane.isAccepting() && lane.canWrite(Frames.MESSAGE, length)) {
            lane.write(Frames.MESSAGE, IdAllocator.NONE, source, 0, length);
            return SendResult.ACCEPTED;
        }
        return lane.submitIgnoringBound(
                items.copyOf(Frames.MESSAGE, IdAllocator.NONE, items.blockAnyway(length), source, 0, length));
    }

    /**
     * As {@link #send(MemorySegment, long, long)}, for a caller that may wait a moment for the loop, or for credit that is on its
     * way. One queued message would otherwise send all that follow it through the queue.
     */
    SendResult sendSoon(MemorySegment message) {
        direct.shareCarrier();
        long length = message.byteSize();
        return tryWriteDirectly(message, 0, length) || retryDirectly(message)
                ? SendResult.ACCEPTED
                : send(message, 0, length);
    }

    private boolean retryDirectly(MemorySegment message) {
        if (!direct.isLoopGivingWay() || lane.progress() == stalledAt) {
            return false;
        }
        long progress = lane.progress();
        for (long start = System.nanoTime(); direct.pauseForLoop(start); ) {
            if (tryWriteDirectly(message, 0, message.byteSize())) {
                return true;
            }
        }
        stalledAt = progress;
        return false;
    }

    private boolean tryWriteDirectly(MemorySegment source, long offset, long length) {
        if (!direct.tryEnter(length)) {
            return false;
        }
        try {
            return lane.tryWrite(Frames.MESSAGE, IdAllocator.NONE, source, offset, length);
        } finally {
            direct.exit();
        }
    }

    private SendResult enqueue(MemorySegment source, long offset, long length) {
        SendResult result = lane.check(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        if (!lane.canWrite(Frames.MESSAGE, length)) {
            return submitCopy(source, offset, length, null);
        }
        lane.write(Frames.MESSAGE, IdAllocator.NONE, source, offset, (int) length);
        return result;
    }

    private SendResult submitCopy(MemorySegment source, long offset, long length, @Nullable Precondition precondition) {
        Memory block = items.block(length);
        if (block == null) {
            return writability.full(Writability.MEMORY);
        }
        SendOperation item = items.copyOf(Frames.MESSAGE, IdAllocator.NONE, block, source, offset, length);
        item.precondition = precondition;
        return lane.submit(item);
    }

    public SendResult send(MemorySegment[] parts) {
        long length = Segments.totalBytes(parts);
        SendResult result = lane.check(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        Memory block = items.block(length);
        if (block == null) {
            return writability.full(Writability.MEMORY);
        }
        return lane.submit(items.copyOf(Frames.MESSAGE, IdAllocator.NONE, block, parts));
    }

    public SendResult forward(Message message) {
        if (!(message instanceof Payload payload)) {
            return send(message.segment(), 0, message.length());
        }
        if (run.tryAppend(payload.base(), payload.offset(), payload.length())
                || lane.tryWriteMessage(payload.base(), payload.offset(), payload.length())) {
            return SendResult.ACCEPTED;
        }
        if (lane.canWrite(Frames.MESSAGE, payload.length())) {
            return enqueue(payload.base(), payload.offset(), payload.length());
        }
        SendResult result = lane.check(payload.length());
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        SendOperation shared = items.forwarding(payload);
        try {
            return shared != null
                    ? lane.submit(shared)
                    : submitCopy(payload.base(), payload.offset(), payload.length(), null);
        } finally {
            Reference.reachabilityFence(payload);
        }
    }

    public SendResult send(Buffer message, @Nullable SendListener listener) {
        BufferHandle buffer = BufferHandle.of(message, pool);
        SendResult result = lane.check(buffer.length());
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        SendOperation item = items.sharing(Frames.MESSAGE, IdAllocator.NONE, buffer);
        if (listener != null) {
            item.listener = listener;
            item.buffer = buffer;
            buffer.lendOut();
        }
        result = lane.submit(item);
        if (result != SendResult.ACCEPTED) {
            buffer.handBack();
        } else if (listener == null) {
            buffer.close();
        }
        return result;
    }

    public SendResult lend(MemorySegment[] parts, Completion done) {
        Objects.requireNonNull(done);
        for (MemorySegment part : parts) {
            Memory.checkLendable(part);
        }
        SendResult result = lane.check(Segments.totalBytes(parts));
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        SendOperation item = items.create(Frames.MESSAGE, IdAllocator.NONE);
        for (MemorySegment part : parts) {
            item.parts.add(Memory.lent(part), 0, part.byteSize());
        }
        item.done = done;
        return lane.submit(item);
    }

    /** Sends a copy of the message once its precondition is met. */
    public SendResult sendAfter(Precondition precondition, MemorySegment message) {
        SendResult result = lane.check(message.byteSize());
        return result == SendResult.ACCEPTED ? submitCopy(message, 0, message.byteSize(), precondition) : result;
    }

    /** The failure for an offer that was not accepted. */
    public FarwireException refusal(SendResult result) {
        return lane.refusal(result);
    }

    /** Queues an empty message, however full the queue is. */
    public void sendEmpty() {
        lane.submitIgnoringBound(items.create(Frames.MESSAGE, IdAllocator.NONE));
    }
}
