package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.os.Mapping;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;

/**
 * All that one end holds of a shared-memory connection: one descriptor and one mapping.
 *
 * @param capacity of each ring
 */
record ShmMapping(int socket, Mapping mapping, int capacity, Executor workers) {
    static long fileBytes(int capacity) {
        return 2 * Ring.footprint(capacity);
    }

    /** The ring that the client writes comes first. */
    MemorySegment ringFrom(boolean client) {
        return ringFrom(client, mapping.memory());
    }

    static MemorySegment ringFrom(boolean client, MemorySegment file) {
        long bytes = file.byteSize() / 2;
        return file.asSlice(client ? 0 : bytes, bytes);
    }

    void close() {
        BackgroundCloser.close(workers, socket, mapping);
    }
}
