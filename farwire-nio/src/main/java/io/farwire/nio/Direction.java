package io.farwire.nio;

import io.farwire.internal.config.Config;
import io.farwire.internal.loop.Deadlines;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The readers of a channel, or its writers: one thread at a time, which can wait for the channel. Closing never waits
 * for that thread, which may itself be closing the channel after an interrupt.
 */
final class Direction {
    private final ReentrantLock lock = new ReentrantLock();
    private final ByteBuffer[] one = new ByteBuffer[1];
    private final Watchers watchers;
    private final Config config;
    private volatile @Nullable Waiter waiter;
    private volatile boolean closed;

    private record Waiter(Lookout lookout, Post post) {}

    Direction(Watchers watchers, Config config) {
        this.watchers = watchers;
        this.config = config;
    }

    void lock() {
        lock.lock();
    }

    /** As {@link #lock()}, and lends an array of this one buffer. */
    ByteBuffer[] lockWith(ByteBuffer buffer) {
        Objects.requireNonNull(buffer);
        lock.lock();
        one[0] = buffer;
        return one;
    }

    void unlock() {
        Arrays.fill(one, null);
        lock.unlock();
        if (closed) {
            freeIfUnused();
        }
    }

    /** The deadline of a call with this timeout, of which zero means none. */
    static long deadline(int timeoutMillis) {
        long nanos = timeoutMillis == 0 ? Deadlines.FOREVER_NANOS : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        return System.nanoTime() + nanos;
    }

    /**
     * With the lock, waits until the events may hold.
     *
     * @param what names the call, if the deadline has passed
     * @throws ClosedChannelException if the channel has been closed
     */
    void await(int events, long deadline, String what) throws IOException {
        long nanos = deadline - System.nanoTime();
        if (nanos <= 0) {
            throw new SocketTimeoutException(what + " timed out");
        }
        Waiter current = waiter;
        if (current == null) {
            Lookout lookout = new Lookout(config);
            current = new Waiter(lookout, lookout.watch(watchers, null));
            waiter = current;
        }
        if (closed) {
            throw new ClosedChannelException();
        }
        current.post.want(events);
        current.lookout.await(nanos);
    }

    /** Makes a thread that waits look at the channel again. Any thread. */
    void wake() {
        Waiter current = waiter;
        if (current != null) {
            current.lookout.wakeup();
        }
    }

    /** With the lock, gives back the descriptors that waiting takes. */
    void stopWaiting() {
        Waiter current = waiter;
        if (current != null) {
            waiter = null;
            current.lookout.drop(current.post);
            current.lookout.close();
        }
    }

    /** Any thread. */
    void close() {
        closed = true;
        wake();
        freeIfUnused();
    }

    private void freeIfUnused() {
        if (!lock.isHeldByCurrentThread() && lock.tryLock()) {
            try {
                stopWaiting();
            } finally {
                lock.unlock();
            }
        }
    }
}
