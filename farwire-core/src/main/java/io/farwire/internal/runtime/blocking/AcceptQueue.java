package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.concurrent.Deadlines;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The connections that wait for {@code accept}. Each is either taken or discarded, once. Any thread may use it, and
 * its listener bounds it.
 */
public final class AcceptQueue<T> {
    private final WaitQueue takers = new WaitQueue(null, null);
    private final Queue<T> waiting = new LinkedBlockingQueue<>();
    private final Consumer<T> discard;
    private volatile boolean closed;

    /** @param discard is given whatever nobody will take */
    public AcceptQueue(Consumer<T> discard) {
        this.discard = discard;
    }

    public void offer(T item) {
        try {
            waiting.add(item);
        } catch (OutOfMemoryError thrown) {
            discard.accept(item);
            throw thrown;
        }
        if (closed) {
            close();
        }
        takers.offer();
    }

    /** The next item, or null once the time is up or the queue has closed. */
    public @Nullable T poll(long timeoutNanos) throws InterruptedException {
        long deadline = Deadlines.after(System.nanoTime(), timeoutNanos);
        if (!takers.enter(timeoutNanos)) {
            return takeWaiting();
        }
        try {
            // A caller that does not wait can take the item first.
            while (takers.take(() -> !waiting.isEmpty(), deadline - System.nanoTime()) == WaitQueue.Outcome.TAKEN
                    && !closed) {
                T item = takeWaiting();
                if (item != null) {
                    return item;
                }
            }
            return takeWaiting();
        } finally {
            takers.leave();
        }
    }

    private @Nullable T takeWaiting() {
        return closed ? null : waiting.poll();
    }

    public int size() {
        return waiting.size();
    }

    /** Wakes every taker, and discards what waits. */
    public void close() {
        closed = true;
        takers.close();
        for (T item; (item = waiting.poll()) != null; ) {
            discard.accept(item);
        }
    }
}
