package io.farwire.internal.runtime.concurrent;

import java.util.concurrent.atomic.AtomicInteger;

/** A bound on things in flight, which any thread may draw on. */
public final class Quota {
    private final AtomicInteger used = new AtomicInteger();
    private final int limit;

    public Quota(int limit) {
        this.limit = limit;
    }

    public boolean tryAcquire() {
        for (int seen = used.get(); seen < limit; seen = used.get()) {
            if (used.compareAndSet(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    public void release() {
        used.decrementAndGet();
    }

    public boolean hasSpace() {
        return used.get() < limit;
    }

    public int limit() {
        return limit;
    }

    public int used() {
        return used.get();
    }
}
