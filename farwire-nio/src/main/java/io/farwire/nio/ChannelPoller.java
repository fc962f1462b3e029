package io.farwire.nio;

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
final class ChannelPoller {
    static final int NO_SLOT = -1;

    /** A busy selector never sleeps, so it drops from its list what has been quiet for this long. */
    private static final long QUIET_NANOS = 1_000_000;

    private static final long KERNEL_POLL_NANOS = 10_000;

    private final Epoll epoll;
    private final SpinPolicy spin;
    private final AtomicReference<@Nullable PollRegistration> mail = new AtomicReference<>();
    private final AtomicBoolean woken = new AtomicBoolean();
    private final List<PollRegistration> list = new ArrayList<>();
    private final List<PollRegistration> found = new ArrayList<>();
    private final List<@Nullable PollRegistration> slots = new ArrayList<>();
    private final ArrayDeque<Integer> freeSlots = new ArrayDeque<>();

    /** By descriptor. The JDK closes a socket whose connect fails, so its number may be another's before its post ends. */
    private @Nullable PollRegistration[] holders = {};

    private volatile boolean asleep;
    private long now;

    ChannelPoller(Config config) throws IOException {
        epoll = Epoll.open();
        spin = new SpinPolicy(config);
    }

    /** Any thread. */
    int descriptor() {
        return epoll.descriptor();
    }

    /** Any thread. */
    PollRegistration watch(Registrations watchers, @Nullable SelectionKey key) {
        PollRegistration post = new PollRegistration(this, watchers, key);
        watchers.add(post);
        post.reconsider();
        return post;
    }

    void drop(PollRegistration post) {
        post.abandon();
        post.watchers.remove(post);
        if (post.slot != NO_SLOT) {
            slots.set(post.slot, null);
            freeSlots.add(post.slot);
            post.slot = NO_SLOT;
        }
    }

    /** Ends the current or the next wait. Any thread. */
    void wakeup() {
        if (!woken.getAndSet(true) && asleep) {
            epoll.ring();
        }
    }

    /**
     * Waits until something is ready, there is a wake-up, the thread is interrupted or the time is up.
     *
     * @return the posts with {@link PollRegistration#found} events, valid until the next wait
     */
    List<PollRegistration> await(long timeoutNanos) throws IOException {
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
        takeMail();
        int kept = 0;
        for (int i = 0; i < list.size(); i++) {
            PollRegistration post = list.get(i);
            if (look(post)) {
                list.set(kept++, post);
            } else {
                cool(post);
            }
        }
        while (list.size() > kept) {
            list.removeLast();
        }
    }

    private void takeMail() {
        for (PollRegistration post = mail.get() == null ? null : mail.getAndSet(null); post != null; ) {
            PollRegistration next = post.nextInMail;
            post.nextInMail = null;
            post.lastBusyNanos = now;
            list.add(post);
            post = next;
        }
    }

    private boolean look(PollRegistration post) {
        post.refresh();
        SharedLoop loop = post.loop();
        if (loop != null && post.found == 0) {
            loop.drive();
        }
        int events = post.events();
        if (events != 0) {
            report(post, events);
            post.lastBusyNanos = now;
        }
        return events != 0 || (loop != null && now - post.lastBusyNanos < QUIET_NANOS);
    }

    /** Takes a post off the list. What happened just before that saw it still listed, so it is looked for again. */
    private void cool(PollRegistration post) {
        post.listed.set(false);
        SharedLoop loop = post.loop();
        if (loop != null) {
            loop.cool();
        }
        if (post.isStale() || post.events() != 0) {
            var _ = post.heat();
        }
    }

    private void sleep(long deadline) throws IOException {
        for (int i = 0; i < list.size(); i++) {
            cool(list.get(i));
        }
        list.clear();
        int count;
        // Announce, then look: another thread either sees the flag, or its mail is seen here.
        asleep = true;
        try {
            count = awaitKernel(mail.get() == null && !woken.get() ? deadline - now : 0);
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
            PollRegistration post = token == Epoll.DOORBELL ? null : slots.get((int) token);
            SharedLoop loop = post == null ? null : post.loop();
            if (loop != null) {
                loop.answer();
                anyLoop = true;
            } else if (post != null) {
                report(post, post.wanted(epoll.ready(event)));
            }
        }
        return anyLoop;
    }

    void report(PollRegistration post, int events) {
        if (post.found == 0 && events != 0) {
            found.add(post);
        }
        post.found |= events;
    }

    private int slotOf(PollRegistration post) {
        if (post.slot == NO_SLOT) {
            if (freeSlots.isEmpty()) {
                freeSlots.add(slots.size());
                slots.add(null);
            }
            post.slot = freeSlots.remove();
            slots.set(post.slot, post);
        }
        return post.slot;
    }

    /** Any thread. */
    void mail(PollRegistration post) {
        PollRegistration head;
        do {
            head = mail.get();
            post.nextInMail = head;
        } while (!mail.compareAndSet(head, post));
    }

    /** Any thread. */
    boolean isAsleep() {
        return asleep;
    }

    /** Any thread. */
    void ring() {
        epoll.ring();
    }

    synchronized void add(PollRegistration post, int descriptor, int events) throws OsException {
        epoll.add(descriptor, events, slotOf(post));
        if (descriptor >= holders.length) {
            holders = Arrays.copyOf(holders, 2 * descriptor + 1);
        }
        holders[descriptor] = post;
    }

    synchronized void modify(PollRegistration post, int descriptor, int events) {
        if (post.equals(holders[descriptor])) {
            epoll.modify(descriptor, events, slotOf(post));
        }
    }

    /** Any thread, before {@link #close()}. */
    synchronized void forget(PollRegistration post, int descriptor) {
        if (post.equals(holders[descriptor])) {
            holders[descriptor] = null;
            epoll.remove(descriptor);
        }
    }

    /** Every post that it has looked at must have been dropped. */
    void close() {
        epoll.close();
    }
}
