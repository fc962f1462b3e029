package io.farwire.nio.internal.selector;

import io.farwire.internal.runtime.os.Epoll;
import io.farwire.internal.runtime.os.OsException;
import java.nio.channels.SelectionKey;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One channel's place in a {@link ChannelPoller}, whose thread alone may use what does not say otherwise. */
public final class PollRegistration {
    /** Whether it is pending, or on the poller's list, so that it will be looked at before the next sleep. */
    final AtomicBoolean listed = new AtomicBoolean();

    final Registrations registrations;
    final @Nullable SelectionKey key;

    @Nullable
    PollRegistration nextPending;

    int slot = ChannelPoller.NO_SLOT;
    /** The events that the current wait has found. */
    int found;

    long lastBusyNanos;

    private final ChannelPoller poller;
    private volatile int wanted;
    private volatile boolean stale;
    private volatile boolean abandoned;
    private PollTarget target;
    // What the kernel has been told, guarded by this object's lock.
    private int descriptor = PollTarget.NO_DESCRIPTOR;
    private int registered;

    public PollRegistration(ChannelPoller poller, Registrations registrations, @Nullable SelectionKey key) {
        this.poller = poller;
        this.registrations = registrations;
        this.key = key;
        this.target = registrations.target();
    }

    /** Takes effect in the next wait. Any thread. */
    public void want(int events) {
        if (events != wanted) {
            wanted = events;
            markStale();
        }
    }

    /** Those of the events that are wanted. As with the kernel, that includes trouble, unless nothing is. Any thread. */
    int wanted(int events) {
        int mask = wanted;
        return mask == 0 || abandoned ? 0 : events & (mask | Epoll.TROUBLE);
    }

    /** Any thread. */
    void markStale() {
        stale = true;
        var _ = markPending();
    }

    /** Lists it, and returns whether the poller is awake. Any thread. */
    boolean markPending() {
        if (!listed.get() && listed.compareAndSet(false, true)) {
            poller.addPending(this);
        }
        return !poller.isAsleep();
    }

    /** Lists it, and wakes the poller. Any thread. */
    void markPendingAndWake() {
        if (!markPending()) {
            poller.ring();
        }
    }

    boolean isStale() {
        return stale;
    }

    /** The loop that this registration drives, if any. */
    @Nullable
    SharedLoop loop() {
        return abandoned ? null : target.loop();
    }

    int events() {
        return wanted(target.events());
    }

    /** Catches up with a change of target or of what is wanted. */
    void refresh() {
        if (stale) {
            stale = false;
            target = registrations.target();
            int events = target.loop() != null ? Epoll.IN : wanted;
            tellKernel(target.descriptor(), events);
        }
    }

    private synchronized void tellKernel(int next, int events) {
        if (abandoned) {
            return;
        }
        if (next != descriptor || events == 0) {
            forgetDescriptor();
        }
        if (next == PollTarget.NO_DESCRIPTOR || events == registered) {
            return;
        }
        if (registered != 0) {
            poller.modify(this, next, events);
        } else if (!add(next, events)) {
            return;
        }
        descriptor = next;
        registered = events;
    }

    /** The kernel refuses only when short of memory. Reporting trouble makes the program try the channel instead. */
    private boolean add(int next, int events) {
        try {
            poller.add(this, next, events);
            return true;
        } catch (OsException _) {
            stale = true;
            poller.report(this, Epoll.TROUBLE);
            return false;
        }
    }

    private void forgetDescriptor() {
        if (registered != 0) {
            poller.forget(this, descriptor);
            registered = 0;
        }
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    /** Stops watching at once, and for good. Any thread. */
    synchronized void abandon() {
        abandoned = true;
        forgetDescriptor();
    }
}
