package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.os.MemoryFiles;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;

/**
 * All that one end holds of a shared-memory connection: one descriptor and one mapping.
 *
 * @param capacity of each ring
 */
record ShmMapping(int socket, MemoryFiles.Mapping mapping, int capacity, Executor workers) {
    static long fileBytes(int capacity) {
        return 2 * Ring.footprint(capacity);
    }

    /** The ring that the client writes comes first. */
    MemorySegment ringFrom(boolean client) {
        long bytes = Ring.footprint(capacity);
        return mapping.memory().asSlice(client ? 0 : bytes, bytes);
    }

    void close() {
        BackgroundCloser.close(workers, socket, mapping);
    }
}
