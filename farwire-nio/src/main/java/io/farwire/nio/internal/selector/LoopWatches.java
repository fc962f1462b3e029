package io.farwire.nio.internal.selector;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The loops that one poller's channels are on. Each is watched once, for as long as a channel needs it. For the poller's thread. */
final class LoopWatches {
    private static final class Watch {
        @Nullable
        PollRegistration registration;

        int channels;

        void cancel() {
            if (registration != null) {
                registration.cancel();
            }
        }
    }

    private final ChannelPoller poller;
    private final Map<PooledLoop, Watch> watches = new HashMap<>();
    private boolean closed;

    LoopWatches(ChannelPoller poller) {
        this.poller = poller;
    }

    /** It may be called again after it has run out of heap. */
    void retain(PooledLoop loop) {
        if (closed) {
            return;
        }
        Watch watch = watches.computeIfAbsent(loop, _ -> new Watch());
        if (watch.registration == null) {
            watch.registration = loop.watchFor(poller);
        }
        watch.registration.markPendingAndWake();
        watch.channels++;
    }

    /** It may be called again after it has run out of heap. */
    void release(PooledLoop loop) {
        Watch watch = watches.get(loop);
        if (watch == null) {
            return;
        }
        if (watch.channels > 1) {
            watch.channels--;
        } else {
            watches.remove(loop);
            watch.cancel();
        }
    }

    void close() {
        closed = true;
        watches.values().forEach(Watch::cancel);
        watches.clear();
    }
}
