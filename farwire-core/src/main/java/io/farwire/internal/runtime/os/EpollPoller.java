package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.loop.Poller;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Waits with epoll. */
public final class EpollPoller implements Poller {
    /** An interrupt cannot end a native wait, so the loop has to come up for air. */
    private static final long MAX_WAIT_NANOS = 250_000_000;

    private final Epoll epoll;
    private final Sockets sockets;
    private @Nullable Entry[] entries = new Entry[64];
    private int lastSerial;
    private volatile boolean waiting;

    private EpollPoller(Epoll epoll) {
        this.epoll = epoll;
        this.sockets = new Sockets(epoll.kernel);
    }

    static Poller open() throws OsException {
        Epoll epoll = Epoll.open();
        try {
            return new EpollPoller(epoll);
        } catch (OutOfMemoryError thrown) {
            epoll.close();
            throw thrown;
        }
    }

    /** Readable while a poll would find something, so that another poller can watch this one. */
    public int descriptor() {
        return epoll.descriptor();
    }

    /** Socket calls for this poller's thread. */
    public Sockets sockets() {
        return sockets;
    }

    @Override
    public int poll(long timeoutNanos) {
        int count = timeoutNanos > 0 ? await(timeoutNanos) : epoll.await(0);
        int called = 0;
        for (int event = 0; event < count; event++) {
            long token = epoll.token(event);
            Entry entry = token == Epoll.DOORBELL ? null : entries[(int) token];
            // An earlier callback may have closed the descriptor, and another taken its number.
            if (entry != null && entry.token == token) {
                int ready = epoll.ready(event);
                if ((ready & Epoll.TROUBLE) != 0) {
                    entry.callback.onTrouble();
                }
                entry.callback.onReady((ready & ~Epoll.OUT) != 0, (ready & Epoll.OUT) != 0);
                called++;
            }
        }
        return called;
    }

    private int await(long timeoutNanos) {
        waiting = true;
        try {
            return epoll.await(Math.min(timeoutNanos, MAX_WAIT_NANOS));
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
    public Watch watch(int descriptor, Runnable onReadable) {
        try {
            return register(descriptor, (_, _) -> onReadable.run());
        } catch (OsException failure) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        }
    }

    public Interest register(int descriptor, Interest.Callback callback) throws OsException {
        Entry entry = new Entry(descriptor, ++lastSerial, callback);
        if (descriptor >= entries.length) {
            entries = Arrays.copyOf(entries, 2 * descriptor);
        }
        epoll.add(descriptor, Epoll.IN, entry.token);
        entries[descriptor] = entry;
        return entry;
    }

    @Override
    public void close() {
        Arrays.fill(entries, null);
        epoll.close();
    }

    private final class Entry implements Interest {
        final int descriptor;
        /** The entry's serial number, then its descriptor. */
        final long token;

        final Callback callback;
        private boolean writable;

        Entry(int descriptor, int serial, Callback callback) {
            this.descriptor = descriptor;
            this.token = (long) serial << Integer.SIZE | descriptor;
            this.callback = callback;
        }

        @Override
        public void wantWritable(boolean wanted) {
            if (wanted != writable && isOpen()) {
                writable = wanted;
                epoll.modify(descriptor, wanted ? Epoll.IN | Epoll.OUT : Epoll.IN, token);
            }
        }

        @Override
        public void close() {
            if (isOpen()) {
                entries[descriptor] = null;
                epoll.remove(descriptor);
            }
        }

        private boolean isOpen() {
            return equals(entries[descriptor]);
        }
    }
}
