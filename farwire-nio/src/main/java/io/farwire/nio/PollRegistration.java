package io.farwire.nio;

import io.farwire.internal.runtime.os.Epoll;
import io.farwire.internal.runtime.os.OsException;
import java.nio.channels.SelectionKey;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One channel's place in a {@link ChannelPoller}, whose thread alone may use what does not say otherwise. */
final class PollRegistration {
    /** Whether it is in the poller's mail or on its list, so that it will be looked at before the next sleep. */
    final AtomicBoolean listed = new AtomicBoolean();

    final Registrations watchers;
    final @Nullable SelectionKey key;

    @Nullable
    PollRegistration nextInMail;

    int slot = ChannelPoller.NO_SLOT;
    /** The events that the current wait has found. */
    int found;

    long lastBusyNanos;

    private final ChannelPoller lookout;
    private volatile int wanted;
    private volatile boolean stale;
    private volatile boolean abandoned;
    private PollTarget subject;
    // What the kernel has been told, guarded by this object's lock.
    private int descriptor = PollTarget.NO_DESCRIPTOR;
    private int registered;

    PollRegistration(ChannelPoller lookout, Registrations watchers, @Nullable SelectionKey key) {
        this.lookout = lookout;
        this.watchers = watchers;
        this.key = key;
        this.subject = watchers.subject();
    }

    /** Takes effect in the next wait. Any thread. */
    void want(int events) {
        if (events != wanted) {
            wanted = events;
            reconsider();
        }
    }

    /** Those of the events that are wanted. As with the kernel, that includes trouble, unless nothing is. Any thread. */
    int wanted(int events) {
        int mask = wanted;
        return mask == 0 || abandoned ? 0 : events & (mask | Epoll.TROUBLE);
    }

    /** Any thread. */
    void reconsider() {
        stale = true;
        var _ = heat();
    }

    /** Lists it, and returns whether the poller is awake. Any thread. */
    boolean heat() {
        if (!listed.get() && listed.compareAndSet(false, true)) {
            lookout.mail(this);
        }
        return !lookout.isAsleep();
    }

    /** Lists it, and wakes the poller. Any thread. */
    void summon() {
        if (!heat()) {
            lookout.ring();
        }
    }

    boolean isStale() {
        return stale;
    }

    /** The loop that this post drives, if any. */
    @Nullable
    SharedLoop loop() {
        return abandoned ? null : subject.loop();
    }

    int events() {
        return wanted(subject.events());
    }

    /** Catches up with a change of subject or of what is wanted. */
    void refresh() {
        if (stale) {
            stale = false;
            subject = watchers.subject();
            int events = subject.loop() != null ? Epoll.IN : wanted;
            tellKernel(subject.descriptor(), events);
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
            lookout.modify(this, next, events);
        } else if (!add(next, events)) {
            return;
        }
        descriptor = next;
        registered = events;
    }

    /** The kernel refuses only when short of memory. Reporting trouble makes the program try the channel instead. */
    private boolean add(int next, int events) {
        try {
            lookout.add(this, next, events);
            return true;
        } catch (OsException _) {
            stale = true;
            lookout.report(this, Epoll.TROUBLE);
            return false;
        }
    }

    private void forgetDescriptor() {
        if (registered != 0) {
            lookout.forget(this, descriptor);
            registered = 0;
        }
    }

    boolean isAbandoned() {
        return abandoned;
    }

    /** Stops watching at once, and for good. Any thread. */
    synchronized void abandon() {
        abandoned = true;
        forgetDescriptor();
    }
}
