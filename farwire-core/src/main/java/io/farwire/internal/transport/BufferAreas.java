package io.farwire.internal.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Memory that both ends of a link can map. Each has an area for its buffers, from which the other copies large messages. */
public interface BufferAreas {
    /** The size of each area. Only the pages that are touched take memory. */
    int BYTES = 128 << 20;

    /** For a link whose ends share no memory. */
    BufferAreas NONE = () -> null;

    /** Returns null if the link has ended, or the host refuses. Any thread. */
    @Nullable
    Mapped map();

    /** One mapping of both areas, which outlives the link. Any thread may use it. */
    interface Mapped extends AutoCloseable {
        MemorySegment own();

        MemorySegment peers();

        /** Whether what has just been copied from the peer's area is sound. A peer that ends the link takes its buffers back. */
        boolean isPeerHolding();

        /** Whether the peer has given back the pages of so many bytes of its area. The kernel is asked, since a peer can lie. */
        boolean hasPeerDiscarded(long bytes);

        /** Has a worker give the pages of so many bytes of this end's area back to the kernel, and then run {@code then}. */
        void discard(int bytes, Runnable then);

        @Override
        void close();
    }
}
