package io.farwire.internal.session;

import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.Message;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.internal.lane.Outbound;
import io.farwire.internal.lane.Outgoing;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.line.AccessGuard;
import io.farwire.internal.line.Ids;
import io.farwire.internal.line.Line;
import io.farwire.internal.line.Promise;
import io.farwire.internal.line.Room;
import io.farwire.internal.memory.BufferHandle;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.region.Operation;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The forms in which a message can be offered, each turned into the cheapest thing that its lane takes. Any thread. */
final class Sender {
    private final Line line;
    private final Outbound lane;

    Sender(Line line, Outbound lane) {
        this.line = line;
        this.lane = lane;
    }

    SendResult send(MemorySegment source, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        return lane.tryWrite(Frames.MESSAGE, Ids.NONE, source, offset, length)
                ? SendResult.ACCEPTED
                : enqueue(source, offset, length);
    }

    private SendResult enqueue(MemorySegment source, long offset, long length) {
        SendResult result = lane.check(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        if (!lane.canWrite(Frames.MESSAGE, length)) {
            return submitCopy(source, offset, length, null);
        }
        lane.write(Frames.MESSAGE, Ids.NONE, source, offset, (int) length);
        return result;
    }

    private SendResult submitCopy(MemorySegment source, long offset, long length, @Nullable Operation prelude) {
        Memory block = lane.items.block(length);
        if (block == null) {
            return line.room.full(Room.MEMORY);
        }
        Outgoing item = lane.items.copyOf(Frames.MESSAGE, Ids.NONE, block, source, offset, length);
        item.prelude = prelude;
        return lane.submit(item);
    }

    SendResult send(MemorySegment[] parts) {
        long length = totalBytes(parts);
        SendResult result = lane.check(length);
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        Memory block = lane.items.block(length);
        if (block == null) {
            return line.room.full(Room.MEMORY);
        }
        Outgoing item = lane.items.inBlock(Frames.MESSAGE, Ids.NONE, block, length);
        try {
            long position = 0;
            for (MemorySegment part : parts) {
                item.parts.write(position, part, 0, part.byteSize());
                position += part.byteSize();
            }
        } catch (RuntimeException unreadable) {
            lane.items.discard(item);
            throw unreadable;
        }
        return lane.submit(item);
    }

    SendResult forward(Message message) {
        if (!(message instanceof Payload payload)) {
            return send(message.segment(), 0, message.length());
        }
        if (lane.tryWrite(Frames.MESSAGE, Ids.NONE, payload.base(), payload.offset(), payload.length())) {
            return SendResult.ACCEPTED;
        }
        if (lane.canWrite(Frames.MESSAGE, payload.length())) {
            return enqueue(payload.base(), payload.offset(), payload.length());
        }
        SendResult result = lane.check(payload.length());
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        Outgoing shared = lane.items.forwarding(payload);
        try {
            return shared != null
                    ? lane.submit(shared)
                    : submitCopy(payload.base(), payload.offset(), payload.length(), null);
        } finally {
            Reference.reachabilityFence(payload);
        }
    }

    SendResult send(Buffer message, @Nullable SendListener listener) {
        BufferHandle buffer = BufferHandle.of(message, line.pool);
        SendResult result = lane.check(buffer.length());
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        Outgoing item = lane.items.sharing(Frames.MESSAGE, Ids.NONE, buffer);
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

    SendResult lend(MemorySegment[] parts, Completion done) {
        Objects.requireNonNull(done);
        for (MemorySegment part : parts) {
            Memory.checkLendable(part);
        }
        SendResult result = lane.check(totalBytes(parts));
        if (result != SendResult.ACCEPTED) {
            return result;
        }
        Outgoing item = lane.items.create(Frames.MESSAGE, Ids.NONE);
        for (MemorySegment part : parts) {
            item.parts.add(Memory.lent(part), 0, part.byteSize());
        }
        item.done = done;
        return lane.submit(item);
    }

    CompletableFuture<Void> sendFile(FileRange range) {
        AccessGuard guard = new AccessGuard();
        Promise<Void> promise = Promise.ofNothing(line, guard);
        SendResult result = lane.check(range.length());
        Memory block = result == SendResult.ACCEPTED ? lane.items.block(range.length()) : null;
        if (block == null && result == SendResult.ACCEPTED) {
            result = line.room.full(Room.MEMORY);
        } else if (block != null) {
            Outgoing item = lane.items.inBlock(Frames.MESSAGE, Ids.NONE, block, range.length());
            CompletableFuture<Void> loading = range.load(block, line.node.workers(), guard);
            item.done = promise;
            item.loading = loading;
            result = lane.submit(item);
            var _ = loading.whenComplete((_, _) -> line.wake());
        }
        if (result != SendResult.ACCEPTED) {
            promise.fail(line.refusal(result));
        }
        return promise.future();
    }

    SendResult sendBehind(Operation write, MemorySegment message) {
        SendResult result = lane.check(message.byteSize());
        return result == SendResult.ACCEPTED ? submitCopy(message, 0, message.byteSize(), write) : result;
    }

    private static long totalBytes(MemorySegment[] parts) {
        long total = 0;
        for (MemorySegment part : parts) {
            total += part.byteSize();
        }
        return total;
    }
}
