package io.farwire.internal.shm;

import io.farwire.internal.log.Log;
import io.farwire.internal.os.MemoryFiles;
import io.farwire.internal.os.Sockets;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.Executor;

/**
 * All that one end holds of a shared-memory connection: one descriptor and one mapping.
 *
 * @param capacity of each ring
 */
record Shared(int socket, MemoryFiles.Mapping mapping, int capacity, Executor workers) {
    static long fileBytes(int capacity) {
        return 2 * Ring.footprint(capacity);
    }

    /** The ring that the client writes comes first. */
    MemorySegment ringFrom(boolean client) {
        long bytes = Ring.footprint(capacity);
        return mapping.memory().asSlice(client ? 0 : bytes, bytes);
    }

    /** Either step can be slow: the socket may hold a peer's descriptors, and the arena has to meet every thread. */
    void close() {
        workers.execute(() -> {
            Sockets.close(socket);
            unmap();
        });
    }

    private void unmap() {
        try {
            mapping.arena().close();
        } catch (IllegalStateException inUse) {
            Log.warn("A message was in an I/O call after its callback, so its shared memory stays mapped.", inUse);
        }
    }
}
