package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.os.Mapping;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Frees descriptors and mappings off the loop. A socket may hold a peer's descriptors, and a mapping many pages. */
final class BackgroundCloser {
    private BackgroundCloser() {}

    /** With no heap for a job, the caller does the work, which is better than a leak. */
    static void close(Executor workers, int descriptor, @Nullable Mapping mapping) {
        if (descriptor == UnixSockets.NONE && mapping == null) {
            return;
        }
        try {
            workers.execute(() -> closeNow(descriptor, mapping));
        } catch (OutOfMemoryError _) {
            closeNow(descriptor, mapping);
        }
    }

    private static void closeNow(int descriptor, @Nullable Mapping mapping) {
        if (descriptor != UnixSockets.NONE) {
            Sockets.close(descriptor);
        }
        if (mapping != null) {
            mapping.release();
        }
    }
}
