package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.os.MemoryFiles;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Frees descriptors and mappings off the loop. Either can be slow: a socket may hold a peer's descriptors, and an arena
 * has to meet every thread.
 */
final class BackgroundCloser {
    private BackgroundCloser() {}

    /** With no heap for a job, the caller does the work, which is better than a leak. */
    static void close(Executor workers, int descriptor, MemoryFiles.@Nullable Mapping mapping) {
        if (descriptor == UnixSockets.NONE && mapping == null) {
            return;
        }
        try {
            workers.execute(() -> closeNow(descriptor, mapping));
        } catch (OutOfMemoryError _) {
            closeNow(descriptor, mapping);
        }
    }

    private static void closeNow(int descriptor, MemoryFiles.@Nullable Mapping mapping) {
        if (descriptor != UnixSockets.NONE) {
            Sockets.close(descriptor);
        }
        try {
            if (mapping != null) {
                mapping.arena().close();
            }
        } catch (IllegalStateException inUse) {
            Log.warn("A message was in an I/O call after its callback, so its shared memory stays mapped.", inUse);
        }
    }
}
