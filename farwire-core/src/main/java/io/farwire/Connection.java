package io.farwire;

import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Reliable, ordered messages both ways, requests with replies, and access to the peer's regions.
 *
 * <p>Its own sends and requests use the default {@link Lane}, which has the rules for them. Any thread may call any method, but those that
 * block refuse to run on a loop's thread. Futures complete on the loop's thread, which may not wait for them, and fail with a
 * {@link FarwireException}.
 */
public interface Connection extends Lane, AutoCloseable {
    /** The lane of this name, which the first call opens, with no round trip. See {@link #lane(String, Priority)}. */
    Lane lane(String name);

    /**
     * The lane of this name, which lasts as long as the connection. Replies to its requests have its priority too.
     *
     * @param name up to 64 printable ASCII characters
     * @throws IllegalArgumentException if it is open with another priority
     * @throws IllegalStateException if 127 are open, beside the default lane
     */
    Lane lane(String name, Priority priority);

    /** Keeps an object of the application's with this connection, in place of any earlier one. */
    void attach(@Nullable Object attachment);

    /** What was last given to {@link #attach}. */
    @Nullable
    Object attachment();

    /**
     * As {@link Node#buffer}, for a message on this connection. Over shared memory a large one then crosses with one copy, where any
     * other takes two. Its bytes are zero, or those of an earlier buffer of this connection.
     *
     * <p>The peer's process can reach that memory for as long as the buffer lives. So take what is meant for other peers from the node.
     */
    Buffer buffer(long size);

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

    /** Stops delivering messages and requests, on every lane. Replies and region operations go on. */
    @Override
    void pause();

    /** Undoes {@link #pause()}. */
    @Override
    void resume();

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

    /** Answers a request with a byte buffer's remaining bytes, which it consumes. */
    default void reply(long requestId, ByteBuffer reply) {
        reply(requestId, MemorySegment.ofBuffer(reply));
        reply.position(reply.limit());
    }

    /** Answers a request with several segments in turn. */
    void reply(long requestId, MemorySegment[] parts);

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
