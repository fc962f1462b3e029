package io.farwire.spi;

import io.farwire.Buffer;
import org.jspecify.annotations.Nullable;

/** Memory that an RDMA card can read. Any thread may use it. Its buffers must be closed: nothing watches them for leaks. */
public interface BufferPool {
    /** A buffer with undefined contents, or null while the memory budget is short. */
    @Nullable
    Buffer takeIfSpare(int bytes);

    /**
     * A stream for a connection of a node on this pool.
     *
     * @param onChange runs on the loop when the stream has opened or ended, or has new bytes or new space
     */
    SocketStream newStream(Runnable onChange);
}
