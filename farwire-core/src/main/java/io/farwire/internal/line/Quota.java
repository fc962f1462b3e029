package io.farwire.internal.line;

import java.util.concurrent.atomic.AtomicInteger;

/** A bound on things in flight, which any thread may draw on. */
public final class Quota {
    private final AtomicInteger used = new AtomicInteger();
    private final int limit;

    public Quota(int limit) {
        this.limit = limit;
    }

    public boolean tryTake() {
        for (int seen = used.get(); seen < limit; seen = used.get()) {
            if (used.compareAndSet(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    public void giveBack() {
        used.decrementAndGet();
    }

    public boolean hasRoom() {
        return used.get() < limit;
    }

    public int limit() {
        return limit;
    }
}
