package io.farwire.nio.internal.selector;

import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** One channel's or loop's place in a {@link ChannelPoller}, whose thread alone may use what does not say otherwise. */
public final class PollRegistration implements IoLoop.Source {
    final @Nullable SelectionKey key;

    /** The events that the current wait has found. */
    int found;

    private final ChannelPoller poller;
    private final IoLoop loop;
    private final Registrations registrations;
    private final IoLoop.Signal changed;
    private final IoLoop.Polling polling;
    private final IntConsumer onReady = this::onReady;

    /** While it is, the poller looks at it again before it sleeps. */
    private volatile boolean hot;

    private volatile @Nullable Runnable onOffer;
    private volatile int wanted;
    private volatile boolean stale;
    private volatile boolean abandoned;
    private PollTarget target;
    private @Nullable PooledLoop awaitedLoop;
    private IoLoop.@Nullable Interest interest;
    private int descriptor = PollTarget.NO_DESCRIPTOR;

    PollRegistration(ChannelPoller poller, IoLoop loop, Registrations registrations, @Nullable SelectionKey key) {
        this.poller = poller;
        this.loop = loop;
        this.registrations = registrations;
        this.key = key;
        this.target = registrations.target();
        this.changed = loop.newSignal(this::onChange);
        this.polling = loop.newPolling(this);
    }

    /** Takes effect in the next wait. Any thread. */
    public void want(int events) {
        if (events != wanted) {
            wanted = events;
            markStale();
        }
    }

    /** Those of the events that are wanted. As with the kernel, that includes trouble, unless nothing is. Any thread. */
    private int wanted(int events) {
        int mask = wanted;
        return mask == 0 || abandoned ? 0 : events & (mask | IoLoop.ERROR_OR_HANGUP);
    }

    /** Any thread. */
    void markStale() {
        stale = true;
        var _ = changed.raiseQuietly();
    }

    /** Has the poller look at it before its next sleep, and returns whether the poller is awake. Any thread. */
    boolean markPending() {
        if (!hot && loop.inLoop()) {
            polling.start();
            setHot(true);
        }
        return hot || changed.raiseQuietly();
    }

    /** As {@link #markPending}, and wakes the poller. Any thread. */
    void markPendingAndWake() {
        if (!markPending()) {
            loop.signalDescriptor();
        }
    }

    /** From now on an offer runs this, on the thread that makes it, rather than wake the poller. Any thread. */
    void onOffer(Runnable action) {
        onOffer = action;
    }

    /** Wakes whoever waits, if any of these events is wanted. Any thread. */
    void offer(int events) {
        int ready = wanted(events);
        Runnable direct = onOffer;
        if (ready != 0 && direct != null) {
            direct.run();
        } else if (ready != 0) {
            markPendingAndWake();
            if (loop.inLoop()) {
                // The poller found them by driving a loop, and a wait with no timeout may have passed this channel.
                poller.report(this, ready);
            }
        }
    }

    private void setHot(boolean now) {
        poller.countHot(Boolean.compare(now, hot));
        hot = now;
    }

    private void onChange() {
        try {
            var _ = markPending();
            var _ = poll();
        } catch (OutOfMemoryError _) {
            // The change must not be lost, and the next wait may have heap.
            changed.raise();
        }
    }

    private void onReady(int events) {
        SharedLoop driven = target.loop();
        if (stale) {
            // The event is about a descriptor that is no longer wanted, or will be reported again.
            var _ = markPending();
        } else if (driven != null) {
            driven.onReadable();
        } else {
            poller.report(this, wanted(events));
        }
    }

    @Override
    public int poll() {
        refresh();
        SharedLoop driven = abandoned ? null : target.loop();
        boolean worked = driven != null && driven.drive();
        int events = wanted(target.events());
        poller.report(this, events);
        if (events == 0 && driven == null && arm()) {
            polling.stop();
        }
        return events != 0 || worked ? 1 : 0;
    }

    /** What happened just before this saw it still hot, so it is looked for again. */
    @Override
    public boolean arm() {
        setHot(false);
        SharedLoop driven = abandoned ? null : target.loop();
        if (driven != null) {
            driven.prepareToSleep();
        }
        setHot(hot || stale || wanted(target.events()) != 0);
        return !hot;
    }

    /** Catches up with a change of target or of what is wanted. */
    private void refresh() {
        if (stale) {
            stale = false;
            target = registrations.target();
            tellKernel(target.descriptor(), target.loop() != null ? IoLoop.IN : wanted);
            follow(abandoned ? null : target.awaitedLoop());
        }
    }

    private void follow(@Nullable PooledLoop next) {
        try {
            PooledLoop before = awaitedLoop;
            if (before != null && !before.equals(next)) {
                poller.loops.release(before);
                awaitedLoop = null;
            }
            if (awaitedLoop == null && next != null) {
                poller.loops.retain(next);
                awaitedLoop = next;
            }
        } catch (OutOfMemoryError _) {
            tryAgain();
        }
    }

    /**
     * For when memory is short, here or in the kernel. A stale registration stays hot, so a loop is driven meanwhile. For a
     * channel, reporting trouble makes the program try it instead.
     */
    private void tryAgain() {
        stale = true;
        if (target.loop() == null) {
            poller.report(this, IoLoop.ERROR_OR_HANGUP);
        }
    }

    /** The lock keeps the descriptor open. */
    private synchronized void tellKernel(int next, int events) {
        boolean watches = !abandoned && next != PollTarget.NO_DESCRIPTOR && events != 0;
        if (interest != null && watches && next == descriptor) {
            interest.want(events);
            return;
        }
        if (interest != null) {
            interest.close();
            interest = null;
        }
        try {
            interest = watches ? loop.register(next, events, onReady) : null;
            descriptor = next;
        } catch (IOException | OutOfMemoryError _) {
            tryAgain();
        }
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    /** Reports nothing more, and lets the descriptor be closed. Any thread. */
    synchronized void abandon() {
        if (!abandoned && interest != null) {
            // Closing does not take a socket out of the set while another process has it too.
            interest.detach();
        }
        abandoned = true;
        markStale();
    }

    /** As {@link #abandon}, while the channel stays open. Any thread. */
    public void cancel() {
        abandon();
        registrations.remove(this);
    }
}
