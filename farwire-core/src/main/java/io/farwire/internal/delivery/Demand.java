package io.farwire.internal.delivery;

import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;

/** Says, at most once a second, that a connection's transfers are worth another card. */
final class Demand {
    private static final long SECOND_NANOS = 1_000_000_000;

    private final EventLoop loop;
    private final long busyBytes;
    private final DeferredTask asking;

    private long bytes;
    private long countingSince;
    private long lastAsked;

    /** @param busyBytes how much must move within a second */
    Demand(EventLoop loop, long busyBytes, Runnable ask) {
        this.loop = loop;
        this.busyBytes = busyBytes;
        asking = DeferredTask.of(ask);
        countingSince = loop.nanoTime();
        lastAsked = countingSince - SECOND_NANOS;
    }

    void onTraffic(long moved) {
        bytes += moved;
        if (bytes < busyBytes) {
            return;
        }
        long now = loop.nanoTime();
        if (now - countingSince < SECOND_NANOS && now - lastAsked >= SECOND_NANOS) {
            lastAsked = now;
            loop.defer(asking);
        }
        bytes = 0;
        countingSince = now;
    }
}
