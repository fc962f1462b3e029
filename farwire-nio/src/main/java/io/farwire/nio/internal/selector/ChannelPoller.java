package io.farwire.nio.internal.selector;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.os.Epoll;
import io.farwire.internal.runtime.os.OsException;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One thread's wait for channels of every kind, beneath a selector or a blocking call. The kernel's channels are in an
 * epoll set. An upgraded one is either on the list, where this thread polls its loop, or armed, and then in the set.
 */
public final class ChannelPoller {
    static final int NO_SLOT = -1;

    /** A busy selector never sleeps, so it drops from its list what has been quiet for this long. */
    private static final long QUIET_NANOS = 1_000_000;

    private static final long KERNEL_POLL_NANOS = 10_000;

    private final Epoll epoll;
    private final SpinPolicy spin;
    private final AtomicReference<@Nullable PollRegistration> pending = new AtomicReference<>();
    private final AtomicBoolean woken = new AtomicBoolean();
    private final List<PollRegistration> list = new ArrayList<>();
    private final List<PollRegistration> found = new ArrayList<>();
    private final List<@Nullable PollRegistration> slots = new ArrayList<>();
    private final ArrayDeque<Integer> freeSlots = new ArrayDeque<>();

    /** By descriptor. The JDK closes a socket whose connect fails, so its number may be another's before its registration ends. */
    private @Nullable PollRegistration[] holders = {};

    private volatile boolean asleep;
    private long now;

    public ChannelPoller(Config config) throws IOException {
        epoll = Epoll.open();
        spin = new SpinPolicy(config);
    }

    /** Any thread. */
    public int descriptor() {
        return epoll.descriptor();
    }

    /** Any thread. */
    public PollRegistration watch(Registrations registrations, @Nullable SelectionKey key) {
        PollRegistration registration = new PollRegistration(this, registrations, key);
        registrations.add(registration);
        registration.markStale();
        return registration;
    }

    public void drop(PollRegistration registration) {
        registration.abandon();
        registration.registrations.remove(registration);
        if (registration.slot != NO_SLOT) {
            slots.set(registration.slot, null);
            freeSlots.add(registration.slot);
            registration.slot = NO_SLOT;
        }
    }

    /** Ends the current or the next wait. Any thread. */
    public void wakeup() {
        if (!woken.getAndSet(true) && asleep) {
            epoll.ring();
        }
    }

    /**
     * Waits until something is ready, there is a wake-up, the thread is interrupted or the time is up.
     *
     * @return the registrations with {@link PollRegistration#found} events, valid until the next wait
     */
    public List<PollRegistration> await(long timeoutNanos) throws IOException {
        for (int i = 0; i < found.size(); i++) {
            found.get(i).found = 0;
        }
        found.clear();
        now = System.nanoTime();
        long deadline = Deadlines.after(now, timeoutNanos);
        scan();
        if (isOver(deadline) || !list.isEmpty()) {
            pollKernel();
        }
        if (!isOver(deadline) && !list.isEmpty()) {
            spin(deadline);
        }
        while (!isOver(deadline)) {
            sleep(deadline);
        }
        if (woken.get()) {
            woken.set(false);
        }
        return found;
    }

    private boolean isOver(long deadline) {
        return !found.isEmpty()
                || woken.get()
                || deadline - now <= 0
                || Thread.currentThread().isInterrupted();
    }

    private void spin(long deadline) {
        long allowance = spin.allowance();
        if (allowance == 0) {
            return;
        }
        long end = now + allowance;
        long lastKernelPoll = now;
        while (!isOver(deadline) && end - now > 0) {
            Thread.onSpinWait();
            now = System.nanoTime();
            scan();
            if (found.isEmpty() && now - lastKernelPoll >= KERNEL_POLL_NANOS) {
                lastKernelPoll = now;
                pollKernel();
            }
        }
        if (isOver(deadline)) {
            spin.succeeded();
        } else {
            spin.failed();
        }
    }

    /** Looks at everything on the list, and keeps what is ready or may soon be. */
    private void scan() {
        takePending();
        int kept = 0;
        for (int i = 0; i < list.size(); i++) {
            PollRegistration registration = list.get(i);
            if (look(registration)) {
                list.set(kept++, registration);
            } else {
                prepareToSleep(registration);
            }
        }
        while (list.size() > kept) {
            list.removeLast();
        }
    }

    private void takePending() {
        for (PollRegistration registration = pending.get() == null ? null : pending.getAndSet(null);
                registration != null; ) {
            PollRegistration next = registration.nextPending;
            registration.nextPending = null;
            registration.lastBusyNanos = now;
            list.add(registration);
            registration = next;
        }
    }

    private boolean look(PollRegistration registration) {
        registration.refresh();
        SharedLoop loop = registration.loop();
        if (loop != null && registration.found == 0) {
            loop.drive();
        }
        int events = registration.events();
        if (events != 0) {
            report(registration, events);
            registration.lastBusyNanos = now;
        }
        return events != 0 || (loop != null && now - registration.lastBusyNanos < QUIET_NANOS);
    }

    /** Takes a registration off the list. What happened just before that saw it still listed, so it is looked for again. */
    private void prepareToSleep(PollRegistration registration) {
        registration.listed.set(false);
        SharedLoop loop = registration.loop();
        if (loop != null) {
            loop.prepareToSleep();
        }
        if (registration.isStale() || registration.events() != 0) {
            var _ = registration.markPending();
        }
    }

    private void sleep(long deadline) throws IOException {
        for (int i = 0; i < list.size(); i++) {
            prepareToSleep(list.get(i));
        }
        list.clear();
        int count;
        // Announce, then look: another thread either sees the flag, or what it made pending is seen here.
        asleep = true;
        try {
            count = awaitKernel(pending.get() == null && !woken.get() ? deadline - now : 0);
        } finally {
            asleep = false;
        }
        now = System.nanoTime();
        takeEvents(count);
        scan();
    }

    private int awaitKernel(long nanos) throws IOException {
        if (nanos > 0 && Thread.currentThread().isVirtual()) {
            Parking.untilReadable(epoll.descriptor(), nanos);
            return epoll.await(0);
        }
        return epoll.await(nanos);
    }

    private void pollKernel() {
        if (takeEvents(epoll.await(0))) {
            scan();
        }
    }

    /** Returns whether a loop was among them. */
    private boolean takeEvents(int count) {
        boolean anyLoop = false;
        for (int event = 0; event < count; event++) {
            long token = epoll.token(event);
            PollRegistration registration = token == Epoll.DOORBELL ? null : slots.get((int) token);
            SharedLoop loop = registration == null ? null : registration.loop();
            if (loop != null) {
                loop.onReadable();
                anyLoop = true;
            } else if (registration != null) {
                report(registration, registration.wanted(epoll.ready(event)));
            }
        }
        return anyLoop;
    }

    void report(PollRegistration registration, int events) {
        if (registration.found == 0 && events != 0) {
            found.add(registration);
        }
        registration.found |= events;
    }

    private int slotOf(PollRegistration registration) {
        if (registration.slot == NO_SLOT) {
            if (freeSlots.isEmpty()) {
                freeSlots.add(slots.size());
                slots.add(null);
            }
            registration.slot = freeSlots.remove();
            slots.set(registration.slot, registration);
        }
        return registration.slot;
    }

    /** Any thread. */
    void addPending(PollRegistration registration) {
        PollRegistration head;
        do {
            head = pending.get();
            registration.nextPending = head;
        } while (!pending.compareAndSet(head, registration));
    }

    /** Any thread. */
    boolean isAsleep() {
        return asleep;
    }

    /** Any thread. */
    void ring() {
        epoll.ring();
    }

    synchronized void add(PollRegistration registration, int descriptor, int events) throws OsException {
        epoll.add(descriptor, events, slotOf(registration));
        if (descriptor >= holders.length) {
            holders = Arrays.copyOf(holders, 2 * descriptor + 1);
        }
        holders[descriptor] = registration;
    }

    synchronized void modify(PollRegistration registration, int descriptor, int events) {
        if (registration.equals(holders[descriptor])) {
            epoll.modify(descriptor, events, slotOf(registration));
        }
    }

    /** Any thread, before {@link #close()}. */
    synchronized void forget(PollRegistration registration, int descriptor) {
        if (registration.equals(holders[descriptor])) {
            holders[descriptor] = null;
            epoll.remove(descriptor);
        }
    }

    /** Every registration that it has looked at must have been dropped. */
    void close() {
        epoll.close();
    }
}
