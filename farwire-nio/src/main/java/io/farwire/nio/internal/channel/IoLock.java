package io.farwire.nio.internal.channel;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.nio.internal.selector.ChannelPoller;
import io.farwire.nio.internal.selector.EpollWaiter;
import io.farwire.nio.internal.selector.PooledLoop;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.Waiter;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.spi.IoLoop;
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
public final class IoLock {
    private final ReentrantLock lock = new ReentrantLock();
    private final ByteBuffer[] one = new ByteBuffer[1];
    private final Registrations registrations;
    private final ProviderContext context;
    private volatile @Nullable Waiter waiter;
    private volatile boolean closed;
    /** Whether the waiter's descriptors are wanted back. */
    private volatile boolean revoked;

    public IoLock(Registrations registrations, ProviderContext context) {
        this.registrations = registrations;
        this.context = context;
    }

    public void lock() {
        lock.lock();
    }

    /** As {@link #lock()}, and lends an array of this one buffer. */
    ByteBuffer[] lockWith(ByteBuffer buffer) {
        Objects.requireNonNull(buffer);
        lock.lock();
        one[0] = buffer;
        return one;
    }

    public void unlock() {
        Arrays.fill(one, null);
        lock.unlock();
        if (closed || revoked) {
            freeIfUnused();
        }
    }

    /** The deadline of a call with this timeout, of which zero means none. */
    static long deadline(int timeoutMillis) {
        long nanos = timeoutMillis == 0 ? IoLoop.FOREVER_NANOS : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        return System.nanoTime() + nanos;
    }

    /**
     * With the lock, waits until the events may hold.
     *
     * @param what names the call, if the deadline has passed
     * @throws ClosedChannelException if the channel has been closed
     */
    public void await(int events, long deadline, String what) throws IOException {
        long nanos = deadline - System.nanoTime();
        if (nanos <= 0) {
            throw new SocketTimeoutException(what + " timed out");
        }
        if (revoked) {
            stopWaiting();
        }
        Waiter current = waiter;
        if (current == null) {
            // A wake-up before now has reached nobody, so the caller has to look at the channel once more.
            startWaiting();
        } else if (!closed) {
            current.await(events, nanos);
        }
        if (closed) {
            throw new ClosedChannelException();
        }
    }

    private void startWaiting() {
        // Only a socket that is alone on its loop gets an epoll set, which keeps those as few as the loops.
        PooledLoop loop = registrations.target().awaitedLoop();
        DescriptorBudget.Lease lease =
                loop != null && loop.isShared() ? null : context.budget.tryLease(EpollWaiter.DESCRIPTORS);
        if (lease != null) {
            try {
                ChannelPoller poller = new ChannelPoller(context.config);
                waiter = new EpollWaiter(poller, poller.watch(registrations, null), lease);
                lease.onRevoke(this::revoke);
                return;
            } catch (IOException _) {
                lease.close();
            }
        }
        waiter = context.poller.newWaiter(registrations);
    }

    private void revoke() {
        revoked = true;
        wake();
        freeIfUnused();
    }

    /** Makes a thread that waits look at the channel again. Any thread. */
    void wake() {
        Waiter current = waiter;
        if (current != null) {
            current.wake();
        }
    }

    /** With the lock, gives back the descriptors that waiting takes. */
    void stopWaiting() {
        revoked = false;
        Waiter current = waiter;
        if (current != null) {
            waiter = null;
            current.close();
        }
    }

    /** Any thread. */
    public void close() {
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
