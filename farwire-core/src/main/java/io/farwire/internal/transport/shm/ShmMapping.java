package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.os.Mapping;
import io.farwire.internal.transport.BufferAreas;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;

/**
 * All that one end holds of a shared-memory connection: one descriptor and one mapping.
 *
 * @param capacity of each ring
 */
record ShmMapping(int socket, Mapping mapping, int capacity, Executor workers) {
    /** Both rings, with which the file starts. */
    static long ringBytes(int capacity) {
        return 2 * Ring.footprint(capacity);
    }

    static long fileBytes(int capacity) {
        return ringBytes(capacity) + 2L * BufferAreas.BYTES;
    }

    MemorySegment ringFrom(boolean client) {
        return halfOf(client, mapping.memory());
    }

    /** The half that the client writes comes first. */
    static MemorySegment halfOf(boolean client, MemorySegment pair) {
        long bytes = pair.byteSize() / 2;
        return pair.asSlice(client ? 0 : bytes, bytes);
    }

    void close() {
        BackgroundCloser.close(workers, socket, mapping);
    }
}
