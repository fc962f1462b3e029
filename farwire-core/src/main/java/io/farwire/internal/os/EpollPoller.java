package io.farwire.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.internal.loop.Poller;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Waits with epoll, and is woken through an eventfd. */
public final class EpollPoller implements Poller {
    // struct epoll_event is packed on x86-64 alone. Its data holds the descriptor, then the entry's serial number.
    private static final long EVENT_BYTES = Platform.X86_64 ? 12 : 16;
    private static final long DESCRIPTOR = EVENT_BYTES - 8;
    private static final long SERIAL = EVENT_BYTES - 4;

    private static final int EPOLLIN = 1;
    private static final int EPOLLOUT = 4;
    private static final int EPOLLET = 1 << 31;
    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int MODIFY = 3;

    private static final int MAX_EVENTS = 256;
    /** An interrupt cannot end a native wait, so the loop has to come up for air. */
    private static final long MAX_WAIT_MILLIS = 250;

    private static final int CLOSED = Integer.MIN_VALUE;

    private final Kernel kernel;
    private final Sockets sockets;
    private final int epoll;
    private final int bell;
    private final MemorySegment events = Arena.ofAuto().allocate(MAX_EVENTS * EVENT_BYTES, Long.BYTES);
    private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
    /** Threads inside {@link #wakeup()}, and a closed bit. The bell's number must not be reused under them. */
    private final AtomicInteger ringers = new AtomicInteger();

    private @Nullable Entry[] entries = new Entry[64];
    private int lastSerial;

    private EpollPoller(Kernel kernel, int epoll, int bell) {
        this.kernel = kernel;
        this.sockets = new Sockets(kernel);
        this.epoll = epoll;
        this.bell = bell;
    }

    static Poller open() throws OsException {
        Kernel kernel = new Kernel();
        int epoll = (int) kernel.require(Syscall.EPOLL_CREATE1, Kernel.CLOSE_ON_EXEC, 0, 0, 0, 0);
        int bell = -1;
        try {
            bell = (int) kernel.require(Syscall.EVENTFD2, 0, Kernel.CLOSE_ON_EXEC | Kernel.NON_BLOCKING, 0, 0, 0);
            EpollPoller poller = new EpollPoller(kernel, epoll, bell);
            // Every write is an edge, so the bell never has to be read.
            Kernel.check(Syscall.EPOLL_CTL, poller.control(ADD, bell, EPOLLIN | EPOLLET, 0));
            return poller;
        } catch (OsException failure) {
            Kernel.close(bell);
            Kernel.close(epoll);
            throw failure;
        }
    }

    /** Readable while a poll would find something, so that another poller can watch this one. */
    public int descriptor() {
        return epoll;
    }

    /** Socket calls for this poller's thread. */
    public Sockets sockets() {
        return sockets;
    }

    @Override
    public int poll(long timeoutNanos) {
        long millis = Math.min(Pollers.millis(timeoutNanos), MAX_WAIT_MILLIS);
        long count = kernel.call(Syscall.EPOLL_PWAIT, events, epoll, events.address(), MAX_EVENTS, millis, 0, 0);
        if (count < 0 && !Errno.EINTR.is(count)) {
            throw new UncheckedIOException(new OsException(Syscall.EPOLL_PWAIT, (int) -count));
        }
        int called = 0;
        for (long event = 0; event < count * EVENT_BYTES; event += EVENT_BYTES) {
            int descriptor = events.get(JAVA_INT, event + DESCRIPTOR);
            Entry entry = descriptor < entries.length ? entries[descriptor] : null;
            // An earlier callback may have closed the descriptor, and another taken its number.
            if (entry != null && entry.serial == events.get(JAVA_INT, event + SERIAL)) {
                int ready = events.get(JAVA_INT, event);
                entry.callback.onReady((ready & ~EPOLLOUT) != 0, (ready & EPOLLOUT) != 0);
                called++;
            }
        }
        return called;
    }

    @Override
    public void wakeup() {
        if (ringers.getAndUpdate(inside -> inside < 0 ? inside : inside + 1) >= 0) {
            Kernel.tell(Syscall.WRITE, one, bell, one.address(), Long.BYTES);
            if (ringers.decrementAndGet() == CLOSED) {
                Kernel.close(bell);
            }
        }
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
        Kernel.check(Syscall.EPOLL_CTL, control(ADD, descriptor, EPOLLIN, entry.serial));
        if (descriptor >= entries.length) {
            entries = Arrays.copyOf(entries, 2 * descriptor);
        }
        entries[descriptor] = entry;
        return entry;
    }

    private long control(int operation, int descriptor, int wanted, int serial) {
        MemorySegment event = kernel.scratch;
        event.set(JAVA_INT, 0, wanted);
        event.set(JAVA_INT, DESCRIPTOR, descriptor);
        event.set(JAVA_INT, SERIAL, serial);
        return kernel.call(Syscall.EPOLL_CTL, epoll, operation, descriptor, event.address(), 0);
    }

    @Override
    public void close() {
        int inside = ringers.getAndUpdate(count -> count | CLOSED);
        if (inside >= 0) {
            Arrays.fill(entries, null);
            Kernel.close(epoll);
        }
        if (inside == 0) {
            Kernel.close(bell);
        }
    }

    private final class Entry implements Interest {
        final int descriptor;
        final int serial;
        final Callback callback;
        private boolean writable;

        Entry(int descriptor, int serial, Callback callback) {
            this.descriptor = descriptor;
            this.serial = serial;
            this.callback = callback;
        }

        @Override
        public void wantWritable(boolean wanted) {
            if (wanted != writable && isOpen()) {
                writable = wanted;
                // Changing an entry that exists allocates nothing in the kernel, and cannot fail.
                control(MODIFY, descriptor, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN, serial);
            }
        }

        @Override
        public void close() {
            if (isOpen()) {
                entries[descriptor] = null;
                control(DELETE, descriptor, 0, serial);
            }
        }

        private boolean isOpen() {
            return equals(entries[descriptor]);
        }
    }
}
