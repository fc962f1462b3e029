package io.farwire.internal.runtime.loop;

import io.farwire.spi.IoLoop;
import org.jspecify.annotations.Nullable;

/** Which thread may use a loop: the first to poll it, one that has taken it over, or the holder of its lease. */
public abstract sealed class OwnedLoop implements IoLoop permits EventLoop {
    private static final long ORPHAN_POLL_NANOS = 1_000_000;

    final LoopLease lease;

    /** Set by the owner, once it has closed the loop. */
    boolean closed;

    private volatile @Nullable Thread owner;
    private volatile boolean hasOwnThread;

    OwnedLoop(LoopLease lease) {
        this.lease = lease;
    }

    @SuppressWarnings("ReferenceEquality")
    @Override
    public final boolean inLoop() {
        return owner == Thread.currentThread() || lease.isHeldByCaller();
    }

    /** Promises that a thread of the node's drives this loop until it closes. */
    public final void giveOwnThread() {
        hasOwnThread = true;
    }

    /** Any thread. */
    public final boolean hasOwnThread() {
        return hasOwnThread;
    }

    /** Only a loop with a thread of its own is ever leased. Any thread. */
    public final LoopLease lease() {
        return lease;
    }

    /** Whether a living thread has polled this loop. Any thread. */
    public final boolean isOwned() {
        Thread current = owner;
        return current != null && current.isAlive();
    }

    /** Makes the caller the owner, unless a living thread already is. Returns whether it now is. */
    public final synchronized boolean adopt() {
        if (!isOwned()) {
            owner = Thread.currentThread();
        }
        return inLoop();
    }

    /**
     * Polls once in place of an owner that has died, for a caller that waits for the loop. The next thread to poll
     * still becomes the owner. Any thread.
     *
     * @return false if the loop has a living owner, or is closed
     */
    public final boolean pollIfOrphaned() {
        if (!isOrphaned()) {
            return false;
        }
        synchronized (this) {
            Thread dead = owner;
            if (!isOrphaned() || closed) {
                return false;
            }
            owner = Thread.currentThread();
            try {
                poll(ORPHAN_POLL_NANOS);
                return true;
            } finally {
                owner = dead;
            }
        }
    }

    private boolean isOrphaned() {
        Thread current = owner;
        return current != null && !current.isAlive();
    }

    @Override
    public final @Nullable Thread owner() {
        return owner;
    }

    @Override
    public final synchronized void takeOver() {
        owner = Thread.currentThread();
    }

    @Override
    public final void borrow() {
        owner = Thread.currentThread();
    }

    @Override
    public final void giveBack() {
        owner = null;
    }
}
