package io.farwire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;

/**
 * An ordered stream of messages and requests within a connection. It has its own window, queue and limit on requests, so whatever holds it
 * up holds up no other. Any thread may use it, and each thread's messages and requests arrive in the order in which it sent them.
 *
 * <p>The calls differ in what they do when there is no room. {@code send} and {@code request} block, and refuse to run on a loop's thread.
 * {@code sendAsync} and {@code requestAsync} queue, within the bounds that {@link RequestSender} gives. The {@code try} calls answer
 * {@link SendResult#FULL}.
 *
 * <p>A call takes a {@link Buffer}, unless it throws or answers other than {@code ACCEPTED}. It copies any other payload before it returns.
 * A call with a {@link SendListener} or a {@link Completion} only borrows, until it calls that back.
 */
public interface Lane extends RequestSender {
    /** The name that both ends know it by. The default lane's is empty. */
    String name();

    /**
     * Sends a range of a file as one message, in its turn. Another thread reads it. The result completes once the
     * transport has taken it; the file stays the caller's, to keep open until then. If the read fails, nothing is sent.
     */
    CompletableFuture<Void> sendFile(FileChannel file, long position, long length);

    /** Sends, waiting up to {@code timeout} for space. Returning means accepted; see {@link Connection#drain()} for delivered. */
    void send(MemorySegment message, Duration timeout) throws FarwireException, InterruptedException;

    /** Sends a buffer, waiting up to {@code timeout} for space. If this throws, the buffer is still the caller's. */
    void send(Buffer message, Duration timeout) throws FarwireException, InterruptedException;

    /** Sends, waiting for space as long as the peer lives. */
    default void send(MemorySegment message) throws FarwireException, InterruptedException {
        send(message, ChronoUnit.FOREVER.getDuration());
    }

    /** Sends an array, waiting for space as long as the peer lives. */
    default void send(byte[] message) throws FarwireException, InterruptedException {
        send(MemorySegment.ofArray(message));
    }

    /** Sends and consumes a byte buffer's remaining bytes, waiting for space as long as the peer lives. */
    default void send(ByteBuffer message) throws FarwireException, InterruptedException {
        send(MemorySegment.ofBuffer(message));
        message.position(message.limit());
    }

    /** Sends a buffer, waiting for space as long as the peer lives. */
    default void send(Buffer message) throws FarwireException, InterruptedException {
        send(message, ChronoUnit.FOREVER.getDuration());
    }

    /**
     * Sends once there is room. The result completes when the message is accepted, as {@code send} returns. If it is cancelled or
     * {@linkplain CompletableFuture#orTimeout times out} before that, nothing is sent. A close waits for it.
     */
    CompletableFuture<Void> sendAsync(MemorySegment message);

    /** As {@link #sendAsync(MemorySegment)}, from an array. */
    default CompletableFuture<Void> sendAsync(byte[] message) {
        return sendAsync(MemorySegment.ofArray(message));
    }

    /** As {@link #sendAsync(MemorySegment)}, from a byte buffer's remaining bytes, which it consumes. */
    default CompletableFuture<Void> sendAsync(ByteBuffer message) {
        CompletableFuture<Void> accepted = sendAsync(MemorySegment.ofBuffer(message));
        message.position(message.limit());
        return accepted;
    }

    /** As {@link #sendAsync(MemorySegment)}, from a buffer. */
    CompletableFuture<Void> sendAsync(Buffer message);

    /** Offers a range of a segment as one message. It never blocks, and allocates only when the node's pool has to grow. */
    SendResult trySend(MemorySegment source, long offset, long length);

    /** Offers a whole segment. */
    default SendResult trySend(MemorySegment message) {
        return trySend(message, 0, message.byteSize());
    }

    /** Offers an array. */
    default SendResult trySend(byte[] message) {
        return trySend(MemorySegment.ofArray(message));
    }

    /** Offers a byte buffer's remaining bytes, and consumes them if they are accepted. */
    default SendResult trySend(ByteBuffer message) {
        SendResult result = trySend(MemorySegment.ofBuffer(message));
        if (result == SendResult.ACCEPTED) {
            message.position(message.limit());
        }
        return result;
    }

    /** Offers several segments as one message. */
    SendResult trySend(MemorySegment[] parts);

    /** Forwards a received message, which stays the caller's. */
    SendResult trySend(Message message);

    /** Offers a buffer, which over RDMA is not copied unless small. If accepted, it is no longer the caller's. */
    SendResult trySend(Buffer message);

    /** As {@link #trySend(Buffer)}, but the buffer comes back to {@code listener} once it is reusable. */
    SendResult trySend(Buffer message, SendListener listener);

    /**
     * Offers native segments as one message, and lends them: they must stay valid and unchanged until {@code done}.
     * With the {@code rdma.on-demand-paging} setting and a card that has it, the card reads them where they lie.
     */
    SendResult tryLend(MemorySegment[] parts, Completion done);

    /** Makes a writer, whose {@code tryClaim} and {@code commit} build this lane's messages in place. */
    MessageWriter newWriter();

    /**
     * Offers a request, allocating nothing. If it is accepted, {@code handler} is called exactly once with
     * {@code context}. {@code FULL} also means that the peer's limit of unanswered requests is reached, and
     * {@code CLOSED} that the peer is going away.
     */
    SendResult tryRequest(MemorySegment request, Duration timeout, ReplyHandler handler, long context);

    /** As {@link #tryRequest(MemorySegment, Duration, ReplyHandler, long)}, taking the buffer if accepted. */
    SendResult tryRequest(Buffer request, Duration timeout, ReplyHandler handler, long context);

    /** Ends with {@code CANCELLED} the request made with this handler and context, if it is still waiting. */
    void cancelRequest(ReplyHandler handler, long context);

    /** Asks for one {@link Handler#onWritable} as soon as there is space. Calls made before it runs coalesce. */
    void requestWritable();

    /** Stops delivering what the peer sends on its lane of this name, which pushes back on that lane alone. Replies go on. */
    void pause();

    /** Undoes {@link #pause()}. */
    void resume();
}
