package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.loop.Poller;
import io.farwire.spi.IoLoop;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Waits with epoll. */
public final class EpollPoller implements Poller {

    private final Epoll epoll;
    private final long maxWaitNanos;
    private @Nullable Entry[] entries = new Entry[64];
    private int lastSerial;
    private boolean closed;
    private volatile boolean waiting;

    private EpollPoller(Epoll epoll, long maxWaitNanos) {
        this.epoll = epoll;
        this.maxWaitNanos = maxWaitNanos;
    }

    public static Poller open(long maxWaitNanos) throws OsException {
        Epoll epoll = Epoll.open();
        try {
            return new EpollPoller(epoll, maxWaitNanos);
        } catch (OutOfMemoryError thrown) {
            epoll.close();
            throw thrown;
        }
    }

    @Override
    public int descriptor() {
        return epoll.descriptor();
    }

    @Override
    public int poll(long timeoutNanos) {
        return dispatch(timeoutNanos > 0 ? await(timeoutNanos) : epoll.await(0));
    }

    @Override
    public int poll(long timeoutNanos, Sleeper sleeper) {
        int count;
        sleeper.onSleep();
        try {
            count = await(timeoutNanos);
        } finally {
            sleeper.onWake();
        }
        return dispatch(count);
    }

    @Override
    public boolean tellsSleeper() {
        return true;
    }

    private int dispatch(int count) {
        int called = 0;
        for (int event = 0; event < count; event++) {
            long token = epoll.token(event);
            Entry entry = token == Epoll.DOORBELL ? null : entries[(int) token];
            // An earlier callback may have closed the descriptor, and another taken its number.
            if (entry != null && entry.token == token) {
                entry.onReady.accept(epoll.ready(event));
                called++;
            }
        }
        return called;
    }

    private int await(long timeoutNanos) {
        waiting = true;
        try {
            return epoll.await(Math.min(timeoutNanos, maxWaitNanos));
        } finally {
            waiting = false;
        }
    }

    @Override
    public boolean isWaiting() {
        return waiting;
    }

    @Override
    public void wakeup() {
        epoll.ring();
    }

    @Override
    public IoLoop.Interest register(int descriptor, int events, IntConsumer onReady) throws OsException {
        Entry entry = new Entry(descriptor, ++lastSerial, events, onReady);
        if (descriptor >= entries.length) {
            entries = Arrays.copyOf(entries, 2 * descriptor + 1);
        }
        epoll.add(descriptor, events, entry.token);
        entries[descriptor] = entry;
        return entry;
    }

    @Override
    public synchronized void close() {
        closed = true;
        Arrays.fill(entries, null);
        epoll.close();
    }

    private final class Entry implements IoLoop.Interest {
        final int descriptor;
        /** The entry's serial number, then its descriptor. */
        final long token;

        final IntConsumer onReady;
        private int events;

        Entry(int descriptor, int serial, int events, IntConsumer onReady) {
            this.descriptor = descriptor;
            this.token = (long) serial << Integer.SIZE | descriptor;
            this.events = events;
            this.onReady = onReady;
        }

        @Override
        public void want(int wanted) {
            if (wanted != events && isOpen()) {
                events = wanted;
                epoll.modify(descriptor, wanted, token);
            }
        }

        @Override
        public void close() {
            if (isOpen()) {
                entries[descriptor] = null;
                epoll.remove(descriptor);
            }
        }

        @Override
        public void detach() {
            synchronized (EpollPoller.this) {
                if (!closed) {
                    epoll.remove(descriptor);
                }
            }
        }

        private boolean isOpen() {
            return equals(entries[descriptor]);
        }
    }
}
