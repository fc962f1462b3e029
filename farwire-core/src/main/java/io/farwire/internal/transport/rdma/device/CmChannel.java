package io.farwire.internal.transport.rdma.device;

import org.jspecify.annotations.Nullable;

/** Where the connection manager reports on a set of ids. One thread at a time may poll it. */
public interface CmChannel extends AutoCloseable {
    CmId newId();

    /** Readable while {@link #poll()} has something. */
    int descriptor();

    /**
     * The next event, already copied and acknowledged, or null. A closed id has no more events. Taking one can bring a queue pair up. After
     * a call that has run out of heap, the next may have an event although the descriptor is not readable.
     */
    @Nullable
    CmEvent poll();

    /** Its ids must be closed first. */
    @Override
    void close();
}
