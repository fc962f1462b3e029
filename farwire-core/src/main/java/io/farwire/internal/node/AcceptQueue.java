package io.farwire.internal.node;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The connections that wait for {@code accept}. Each is either taken or discarded, once. Any thread may use it, and
 * its listener bounds it.
 */
public final class AcceptQueue<T> {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Queue<T> waiting = new ArrayDeque<>();
    private final Consumer<T> discard;
    private boolean closed;

    /** @param discard is given whatever nobody will take */
    public AcceptQueue(Consumer<T> discard) {
        this.discard = discard;
    }

    public void offer(T item) {
        boolean queued = false;
        lock.lock();
        try {
            queued = !closed && waiting.add(item);
            changed.signal();
        } finally {
            lock.unlock();
            if (!queued) {
                discard.accept(item);
            }
        }
    }

    /** The next item, or null once the time is up or the queue has closed. */
    public @Nullable T poll(long timeoutNanos) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            for (long left = timeoutNanos; left > 0 && !closed && waiting.isEmpty(); ) {
                left = changed.awaitNanos(left);
            }
            return closed ? null : waiting.poll();
        } finally {
            lock.unlock();
        }
    }

    public int size() {
        lock.lock();
        try {
            return waiting.size();
        } finally {
            lock.unlock();
        }
    }

    /** Wakes every taker, and discards what waits. */
    public void close() {
        for (T item = closeAndTake(); item != null; item = closeAndTake()) {
            discard.accept(item);
        }
    }

    private @Nullable T closeAndTake() {
        lock.lock();
        try {
            closed = true;
            changed.signalAll();
            return waiting.poll();
        } finally {
            lock.unlock();
        }
    }
}
