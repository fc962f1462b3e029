package io.farwire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Makes requests: a {@link Connection}, one of its {@link Lane}s, or a {@link Client}. Any thread may use it.
 *
 * <p>A request waits for room behind those before it, and then for its reply, for {@code timeout} in all. The server can see how much of that
 * is left. The caller must close the reply. Cancelling a future cancels its request.
 *
 * <p>What waits counts against the node's memory budget. Once a quarter of that is waiting, {@code requestAsync} itself waits for room before
 * it returns. A loop's thread cannot, so there the future fails with {@code LIMIT} once half of it is.
 *
 * <p>A call takes a {@link Buffer}, unless it throws. It copies any other payload before it returns.
 */
public interface RequestSender {
    /** Makes a request and waits for the reply. */
    Message request(MemorySegment request, Duration timeout) throws FarwireException, InterruptedException;

    /** As {@link #request(MemorySegment, Duration)}, from several segments in turn. */
    Message request(MemorySegment[] parts, Duration timeout) throws FarwireException, InterruptedException;

    /** As {@link #request(MemorySegment, Duration)}, from an array. */
    default Message request(byte[] request, Duration timeout) throws FarwireException, InterruptedException {
        return request(MemorySegment.ofArray(request), timeout);
    }

    /** As {@link #request(MemorySegment, Duration)}, from a byte buffer's remaining bytes, which it consumes unless it throws. */
    default Message request(ByteBuffer request, Duration timeout) throws FarwireException, InterruptedException {
        Message reply = request(MemorySegment.ofBuffer(request), timeout);
        request.position(request.limit());
        return reply;
    }

    /** Makes a request. The result completes on the loop's thread, or fails with a {@link FarwireException}. */
    CompletableFuture<Message> requestAsync(MemorySegment request, Duration timeout);

    /** As {@link #requestAsync(MemorySegment, Duration)}, from several segments in turn. */
    CompletableFuture<Message> requestAsync(MemorySegment[] parts, Duration timeout);

    /** As {@link #requestAsync(MemorySegment, Duration)}, from an array. */
    default CompletableFuture<Message> requestAsync(byte[] request, Duration timeout) {
        return requestAsync(MemorySegment.ofArray(request), timeout);
    }

    /** As {@link #requestAsync(MemorySegment, Duration)}, from a byte buffer's remaining bytes, which it consumes. */
    default CompletableFuture<Message> requestAsync(ByteBuffer request, Duration timeout) {
        CompletableFuture<Message> reply = requestAsync(MemorySegment.ofBuffer(request), timeout);
        request.position(request.limit());
        return reply;
    }

    /** As {@link #requestAsync(MemorySegment, Duration)}, from a buffer, which over RDMA is not copied unless small. */
    CompletableFuture<Message> requestAsync(Buffer request, Duration timeout);
}
