package io.farwire.internal.runtime.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.farwire.spi.IoLoop;
import io.farwire.verbs.Errno;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** An epoll set, with a doorbell that ends a wait. One thread at a time may use it, but for what says otherwise. */
final class Epoll implements AutoCloseable {

    /** The doorbell's token. The caller's own must differ. */
    static final long DOORBELL = -1;

    // struct epoll_event is packed on x86-64 alone.
    private static final long EVENT_BYTES = HostPlatform.X86_64 ? 12 : 16;
    private static final long TOKEN = EVENT_BYTES - Long.BYTES;

    private static final int EDGE_TRIGGERED = 1 << 31;
    private static final int ADD = 1;
    private static final int DELETE = 2;
    private static final int MODIFY = 3;
    private static final int MAX_EVENTS = 256;
    private static final int CLOSED = Integer.MIN_VALUE;

    private final Kernel kernel;
    private final int epoll;
    private final int doorbell;
    private final MemorySegment events = Arena.ofAuto().allocate(MAX_EVENTS * EVENT_BYTES, Long.BYTES);
    private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
    /** Threads inside {@link #ring()}, and a closed bit. The doorbell's number must not be reused under them. */
    private final AtomicInteger ringers = new AtomicInteger();

    private Epoll(Kernel kernel, int epoll, int doorbell) {
        this.kernel = kernel;
        this.epoll = epoll;
        this.doorbell = doorbell;
    }

    static Epoll open() throws OsException {
        Kernel kernel = new Kernel();
        int epoll = (int) kernel.require(Syscall.EPOLL_CREATE1, Kernel.CLOSE_ON_EXEC, 0, 0, 0, 0);
        int doorbell = -1;
        try {
            doorbell = (int) kernel.require(Syscall.EVENTFD2, 0, Kernel.CLOSE_ON_EXEC | Kernel.NON_BLOCKING, 0, 0, 0);
            Epoll set = new Epoll(kernel, epoll, doorbell);
            // Every write is an edge, so the doorbell never has to be read.
            set.add(doorbell, IoLoop.IN | EDGE_TRIGGERED, DOORBELL);
            // A host that forbids waiting would otherwise get a loop that spins.
            kernel.require(Syscall.EPOLL_PWAIT, epoll, kernel.scratch.address(), 1, 0, 0);
            return set;
        } catch (OsException | RuntimeException | Error failure) {
            Kernel.close(doorbell);
            Kernel.close(epoll);
            throw failure;
        }
    }

    /** Readable while a wait would find something, so that another set can watch this one. Any thread. */
    int descriptor() {
        return epoll;
    }

    void add(int descriptor, int wanted, long token) throws OsException {
        Kernel.check(Syscall.EPOLL_CTL, control(ADD, descriptor, wanted, token));
    }

    /** Changing an entry that exists allocates nothing in the kernel, and cannot fail. Another thread may be in {@link #await} meanwhile. */
    void modify(int descriptor, int wanted, long token) {
        control(MODIFY, descriptor, wanted, token);
    }

    void remove(int descriptor) {
        Kernel.attempt(Syscall.EPOLL_CTL, MemorySegment.NULL, epoll, DELETE, descriptor, 0, 0);
    }

    private long control(int operation, int descriptor, int wanted, long token) {
        MemorySegment event = kernel.scratch;
        event.set(JAVA_INT, 0, wanted);
        event.set(JAVA_LONG_UNALIGNED, TOKEN, token);
        return kernel.callLightly(Syscall.EPOLL_CTL, event, epoll, operation, descriptor, event.address());
    }

    /** Returns the number of events, which {@link #token} and {@link #ready} then describe. It may return early. */
    int await(long timeoutNanos) {
        long millis = Math.min(Pollers.millis(timeoutNanos), Integer.MAX_VALUE);
        long count = Kernel.attempt(Syscall.EPOLL_PWAIT, events, epoll, events.address(), MAX_EVENTS, millis, 0);
        if (count == Kernel.FAILED) {
            // Most likely a signal, after which the caller decides how much longer to wait.
            count = kernel.call(Syscall.EPOLL_PWAIT, events, epoll, events.address(), MAX_EVENTS, 0, 0, 0);
        }
        if (count < 0 && !Errnos.is(count, Errno.EINTR)) {
            throw new UncheckedIOException(new OsException(Syscall.EPOLL_PWAIT, (int) -count));
        }
        return (int) Math.max(0, count);
    }

    long token(int event) {
        return events.get(JAVA_LONG_UNALIGNED, event * EVENT_BYTES + TOKEN);
    }

    int ready(int event) {
        return events.get(JAVA_INT, event * EVENT_BYTES);
    }

    /** Ends the current or the next wait. Any thread, even during and after {@link #close()}. */
    void ring() {
        if (ringers.getAndUpdate(inside -> inside < 0 ? inside : inside + 1) >= 0) {
            Kernel.attempt(Syscall.WRITE, one, doorbell, one.address(), Long.BYTES, 0, 0);
            if (ringers.decrementAndGet() == CLOSED) {
                Kernel.close(doorbell);
            }
        }
    }

    @Override
    public void close() {
        int inside = ringers.getAndUpdate(count -> count | CLOSED);
        if (inside >= 0) {
            Kernel.close(epoll);
        }
        if (inside == 0) {
            Kernel.close(doorbell);
        }
    }
}
