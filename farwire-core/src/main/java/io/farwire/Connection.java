package io.farwire;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Reliable, ordered messages both ways, requests with replies, and access to the peer's regions.
 *
 * <p>Any thread may call any method, but those that block refuse to run on a loop's thread. Each thread's messages
 * and requests arrive in the order it sent them. Methods that take a {@code MemorySegment}, an array or a
 * {@code ByteBuffer} copy it before they return. Futures complete on the loop's thread, which may not wait for
 * them, and fail with a {@link FarwireException}.
 */
public interface Connection extends AutoCloseable {
    /** The transport that carries the data now. It changes if the last card fails, and when one comes back. */
    Transport transport();

    /** The paths that carry the data, and those that did. */
    List<PathStats> paths();

    /** Why each better transport was passed over when the connection was made. */
    List<Fallback> fallbacks();

    /** This end's address. */
    InetSocketAddress localAddress();

    /** The peer's address. */
    InetSocketAddress remoteAddress();

    /** The bytes that the peer's application sent while connecting. */
    byte[] greeting();

    /** A number that the peer's node drew when it opened, and so differs after a restart. */
    long peerIncarnation();

    /** Who the peer is, and whether the data is encrypted. */
    ConnectionSecurity security();

    /** What the peer is willing to receive. */
    Limits peerLimits();

    /** Runs tasks, which must not block, on this connection's loop. It rejects them if that is closed or swamped. */
    Executor executor();

    /** A snapshot of this connection's counters. */
    Stats stats();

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

    /**
     * Sends a range of a file as one message, in its turn. Another thread reads it. The result completes once the
     * transport has taken it; the file stays the caller's, to keep open until then. If the read fails, or the send
     * queue is full ({@code LIMIT}), nothing is sent.
     */
    CompletableFuture<Void> sendFile(FileChannel file, long position, long length);

    /** Sends, waiting up to {@code timeout} for space. Returning means accepted; see {@link #drain()} for delivered. */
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

    /** Asks for one {@link Handler#onWritable} as soon as there is space. Calls made before it runs coalesce. */
    void requestWritable();

    /**
     * Waits for the next message or request, in the blocking style. The caller must close it.
     *
     * @return null once the connection has closed in good order and every message has been taken
     * @throws FarwireException what ended the connection, once the messages that arrived have been taken
     */
    @Nullable
    Message receive() throws FarwireException, InterruptedException;

    /** As {@link #receive()}, failing with {@code TIMED_OUT} after {@code timeout}. */
    @Nullable
    Message receive(Duration timeout) throws FarwireException, InterruptedException;

    /** Stops delivering messages and requests, which pushes back on the peer. Replies and region operations go on. */
    void pause();

    /** Undoes {@link #pause()}. */
    void resume();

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

    /**
     * Makes a request. The caller must close the reply. Cancelling the result cancels the request. Where
     * {@code tryRequest} would answer {@code FULL}, it fails with {@code LIMIT}.
     */
    CompletableFuture<Message> requestAsync(MemorySegment request, Duration timeout);

    /** As {@link #requestAsync(MemorySegment, Duration)}, from an array. */
    default CompletableFuture<Message> requestAsync(byte[] request, Duration timeout) {
        return requestAsync(MemorySegment.ofArray(request), timeout);
    }

    /** As {@link #requestAsync(MemorySegment, Duration)}. It takes the buffer, whatever the outcome. */
    CompletableFuture<Message> requestAsync(Buffer request, Duration timeout);

    /** Makes a request and waits up to {@code timeout} for space and for the reply, which the caller must close. */
    Message request(MemorySegment request, Duration timeout) throws FarwireException, InterruptedException;

    /** As {@link #request(MemorySegment, Duration)}, from an array. */
    default Message request(byte[] request, Duration timeout) throws FarwireException, InterruptedException {
        return request(MemorySegment.ofArray(request), timeout);
    }

    /**
     * Answers a request. While replies pile up for a slow peer, its requests wait, and off a loop's thread so does this
     * call. A reply that nobody waits for is dropped. One that is too large for the peer reaches it as an error, and so
     * does one that a loop's thread gives after the request's callback, when the memory budget is used up.
     */
    void reply(long requestId, MemorySegment reply);

    /** Answers a request with an array. */
    default void reply(long requestId, byte[] reply) {
        reply(requestId, MemorySegment.ofArray(reply));
    }

    /** Answers a request with a buffer, which this takes. */
    void reply(long requestId, Buffer reply);

    /**
     * Answers with a range of a file, or with the error that reading it gave. Another thread reads it, and then
     * completes the result. The file stays the caller's, to keep open until then. A close waits for it.
     */
    CompletableFuture<Void> replyFile(long requestId, FileChannel file, long position, long length);

    /** Fails a request at its sender, with {@code REMOTE_ERROR} and this reason. */
    void replyError(long requestId, String reason);

    /** Lets this peer reach a range of a region. Send it the {@link Grant#token()}, which it {@link #redeem}s. */
    Grant grant(Region region, long offset, long length, Access... rights);

    /** Lets this peer reach a range of a region, which it finds with {@link #lookup} and {@code id}. */
    Grant announce(long id, Region region, long offset, long length, Access... rights);

    /** Finds what the peer has announced under {@code id}, to this connection or to all. */
    CompletableFuture<RemoteRegion> lookup(long id);

    /** Finds what the peer has granted to this connection under {@code token}. */
    CompletableFuture<RemoteRegion> redeem(long token);

    /**
     * Stops taking messages and requests. The result completes once the peer's application has been given all that
     * were accepted. Receiving and replying go on.
     */
    CompletableFuture<Void> drain();

    /** Completes with the cause when the connection has ended. */
    CompletableFuture<FarwireException> closed();

    /** Ends the connection at once, dropping what has not been sent. */
    void abort();

    /**
     * Closes in good order: what either end has accepted is delivered first, unless this end has stopped receiving.
     * In the blocking style it stops with this call, and messages not yet taken are dropped. It waits for a slow peer
     * until that has taken nothing for {@code close-timeout}. Off a loop's thread this waits for the end, which
     * {@link #closed()} describes. Any number of threads may call it.
     *
     * @throws java.io.UncheckedIOException around a {@link FarwireException} that says how much the peer did not
     *     confirm. A later call does not throw again, and neither does one after {@link #abort()}
     */
    @Override
    void close();
}
