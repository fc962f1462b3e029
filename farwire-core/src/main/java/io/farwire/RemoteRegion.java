package io.farwire;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A range of the peer's memory that it has granted. Any thread may use it.
 *
 * <p>A transfer covers its buffers' whole lengths. They stay the caller's, and must be left alone until it ends.
 * Operations in flight together may take effect in any order. A bad range, a missing right or a revoked grant fails
 * that operation alone. The {@code try} forms allocate nothing, and call {@code done} once if they are accepted;
 * where they would answer {@code FULL}, the other forms wait their turn.
 *
 * <p>Once a future has ended, its buffers are not touched again. Ending it, or a stage chained on it, by {@code cancel},
 * {@code orTimeout} or the like gives up the rest of the transfer. That takes effect when the card has finished the
 * requests that it already has; after {@code revoke-timeout} the connection is ended to stop it. Such a call waits for
 * this, except on a loop's thread, where it returns false and the future ends later.
 *
 * <p>The owner's CPU performs the atomic operations, so they are atomic against those of every other peer, and against
 * the owner's {@link java.lang.invoke.VarHandle} operations.
 */
public interface RemoteRegion {
    /** The size in bytes. */
    long length();

    /** What the grant allows. */
    Set<Access> rights();

    /** Fills the buffers, in turn, from {@code offset} on. */
    CompletableFuture<Void> read(long offset, Buffer... into);

    /** Stores the buffers, in turn, from {@code offset} on. When it completes the data is in place. */
    CompletableFuture<Void> write(long offset, Buffer... from);

    /** Writes, and sends a copy of {@code message} behind it: the data is in place when the message arrives. */
    CompletableFuture<Void> writeThenSend(long offset, MemorySegment message, Buffer... from);

    /** Replaces the word at {@code offset} if it is {@code expected}, and gives its earlier value. */
    CompletableFuture<Long> compareAndSwap(long offset, long expected, long replacement);

    /** Adds to the word at {@code offset}, and gives its earlier value. */
    CompletableFuture<Long> fetchAndAdd(long offset, long delta);

    /** The callback form of {@link #read}. */
    SendResult tryRead(long offset, Buffer into, Completion done);

    /** The callback form of {@link #write}. */
    SendResult tryWrite(long offset, Buffer from, Completion done);

    /** The callback form of {@link #compareAndSwap}. */
    SendResult tryCompareAndSwap(long offset, long expected, long replacement, Completion done);

    /** The callback form of {@link #fetchAndAdd}. */
    SendResult tryFetchAndAdd(long offset, long delta, Completion done);
}
