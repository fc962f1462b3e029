package io.farwire.nio.internal.selector;

import java.util.Arrays;
import java.util.stream.Stream;

/** Everyone who waits for one channel or loop, and what they have to wait on at present. Any thread. */
public final class Registrations {
    private static final PollRegistration[] NOBODY = {};
    private static final PollTarget NOTHING = new PollTarget() {};

    private volatile PollTarget target = NOTHING;
    private volatile PollRegistration[] all = NOBODY;
    private boolean closed;

    public PollTarget target() {
        return target;
    }

    /** The descriptor of the target before must stay open until {@link #close()}. */
    public void watch(PollTarget next) {
        target = next;
        for (PollRegistration registration : all) {
            registration.markStale();
            registration.markPendingAndWake();
        }
    }

    public synchronized void add(PollRegistration registration) {
        if (closed) {
            registration.abandon();
        } else {
            PollRegistration[] more = Arrays.copyOf(all, all.length + 1);
            more[all.length] = registration;
            all = more;
        }
    }

    synchronized void remove(PollRegistration registration) {
        all = Stream.of(all).filter(other -> !other.equals(registration)).toArray(PollRegistration[]::new);
    }

    int size() {
        return all.length;
    }

    /** Wakes those who want an event that now holds. */
    public void wakeInterested() {
        int events = target.events();
        for (PollRegistration registration : all) {
            registration.offer(events);
        }
    }

    /** Has every poller poll the target before it next sleeps. Returns false if one is asleep already. */
    boolean markPending() {
        boolean allAwake = true;
        for (PollRegistration registration : all) {
            allAwake &= registration.markPending();
        }
        return allAwake;
    }

    /** Once this returns, no poller starts to watch the target's descriptor, which may then be closed. */
    public synchronized void close() {
        closed = true;
        for (PollRegistration registration : all) {
            registration.abandon();
        }
        all = NOBODY;
    }
}
