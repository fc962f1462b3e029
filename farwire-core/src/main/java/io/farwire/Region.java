package io.farwire;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;

/**
 * Memory of which ranges can be granted to peers. A card registers it once, whole, on its first use there, and never
 * with remote rights. Any thread may use it.
 */
public interface Region extends AutoCloseable {
    /** The memory. */
    MemorySegment segment();

    /** A buffer on a range, to send from or to transfer to and from. It is writable if the region is. */
    Buffer slice(long offset, long length);

    /** Lets every peer of the node, present or future, find a range with {@link Connection#lookup} and {@code id}. */
    Grant announceToAll(long id, long offset, long length, Access... rights);

    /**
     * Revokes every grant and gives the region up. The result completes once no card or peer can touch the memory
     * and every slice has been closed. Cancelling it, or its timing out, takes effect only once no peer can.
     */
    CompletableFuture<Void> release();

    /** As {@link #release()}. Off a loop's thread it waits for that, except for slices that are still open. */
    @Override
    void close();
}
