package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;

/**
 * One connection's event loop, driven by whichever thread needs it to move: a reader, a writer, a selector, or else the progress thread. So bytes pass between the program's thread and the link with no hand-off, and connections share no lock.
 *
 * <p>Whoever lets go of the loop leaves it either pending, if every selector that watches it will look again before it
 * sleeps, or armed, so that its descriptor wakes the sleepers.
 */
public final class SharedLoop {
    /** From {@link #takeOverIfIdle()}: the program is driving it. */
    public static final long IN_USE = -1;

    /** From {@link #takeOverIfIdle()}: it has been retired, and its connection has ended. */
    static final long FINISHED = -2;

    /** How long the connection of a closed socket waits for a peer that is frozen or cut off. */
    private static final Duration LINGER = Duration.ofMinutes(2);

    private static final int MAX_ITERATIONS_TO_PARK = 8;

    public final HostedLoop hosted;
    public final IoLoop events;
    public final Registrations registrations;

    private final ReentrantLock lock = new ReentrantLock();
    private final DescriptorBudget.Lease lease;
    private final Runnable wakeProgressThread;
    private boolean changed;
    private boolean used;
    private boolean retired;
    /** Whether the progress thread relies on the descriptor, and until when. */
    private boolean watched;

    private long watchedUntil;

    public SharedLoop(
            HostedLoop hosted, Registrations registrations, DescriptorBudget.Lease lease, Runnable wakeProgressThread) {
        this.hosted = hosted;
        this.events = hosted.events();
        this.registrations = registrations;
        this.lease = lease;
        this.wakeProgressThread = wakeProgressThread;
    }

    public int descriptor() {
        return events.descriptor();
    }

    /** For the loop's callbacks: what the channel is ready for may have changed. */
    public void noteChange() {
        changed = true;
    }

    /** Takes the loop, for a thread of the program's. It is never held while waiting. */
    public void enter() {
        lock.lock();
        events.borrow();
    }

    private boolean tryEnter() {
        boolean entered = lock.tryLock();
        if (entered) {
            events.borrow();
        }
        return entered;
    }

    /** Between {@link #enter()} and {@link #leave()}. Returns whether there was work. */
    public boolean iterate() {
        return !retired && (watched ? events.pollDescriptors() : events.poll()) > 0;
    }

    /** As {@link #iterate()}, and sure to find what only a descriptor announces. */
    public boolean iterateFromKernel() {
        return !retired && events.pollDescriptors() > 0;
    }

    /** Between {@link #enter()} and {@link #leave()}, starts what was sent on its way. */
    public void flush() {
        if (!retired) {
            events.flush();
        }
    }

    /** The action runs on the loop when its descriptors are wanted back, and is to lead to {@link #retire()}. */
    public void onRevoke(Runnable action) {
        lease.onRevoke(() -> events.submit(action));
    }

    public void leave() {
        try {
            flush();
            if (!retired) {
                leaveToPollers();
            }
        } finally {
            exit();
        }
    }

    private void leaveToPollers() {
        used = true;
        takeFromProgressThread();
        announce();
        if (!registrations.markPending()) {
            var _ = arm();
        }
    }

    private void exit() {
        events.giveBack();
        lock.unlock();
    }

    /** One turn for a selector that is awake, unless another thread is at it. */
    public void drive() {
        if (tryEnter()) {
            try {
                var _ = iterate();
            } finally {
                leave();
            }
        }
    }

    /** For a selector that has found the descriptor readable. A mere heartbeat leaves the loop as it was. */
    void onReadable() {
        enter();
        try {
            if (!retired) {
                events.pollDescriptors();
                if (changed) {
                    leaveToPollers();
                } else {
                    var _ = arm();
                }
            }
        } finally {
            exit();
        }
    }

    /** For a selector that is about to stop polling. */
    void prepareToSleep() {
        enter();
        try {
            var _ = retired ? 0 : arm();
        } finally {
            exit();
        }
    }

    /** The progress thread's turn. Returns how long it may rely on the descriptor, or {@link #IN_USE} or {@link #FINISHED}. */
    public long takeOverIfIdle() {
        if (!tryEnter()) {
            return IN_USE;
        }
        try {
            watched = false;
            if (used) {
                used = false;
                return IN_USE;
            }
            events.pollDescriptors();
            long nanos = arm();
            watched = true;
            watchedUntil = System.nanoTime() + nanos;
            return hosted.hasShutDown() ? FINISHED : nanos;
        } finally {
            exit();
        }
    }

    /** Returns how long the loop can do without an iteration, unless its descriptor becomes readable. */
    private long arm() {
        long nanos = events.prepareToPark();
        for (int turns = 0; nanos == 0 && turns < MAX_ITERATIONS_TO_PARK; turns++) {
            events.poll();
            nanos = events.prepareToPark();
        }
        if (nanos == 0) {
            // Still busy. Whoever waits on the descriptor comes back, after attending to its other work.
            events.signalDescriptor();
        } else if (watched && watchedUntil - System.nanoTime() - nanos > ProgressThread.TAKEOVER_NANOS) {
            takeFromProgressThread();
        }
        announce();
        return nanos;
    }

    private void announce() {
        if (changed) {
            changed = false;
            registrations.wakeInterested();
        }
    }

    private void takeFromProgressThread() {
        if (watched) {
            watched = false;
            wakeProgressThread.run();
        }
    }

    /**
     * Leaves the loop to the progress thread for good, which frees it once its connection has closed. For whoever holds the loop,
     * once no selector has its descriptor.
     */
    public void retire() {
        if (!retired) {
            hosted.startShutdown(LINGER);
            retired = true;
            used = false;
            wakeProgressThread.run();
        }
    }

    void free() {
        enter();
        try {
            hosted.free();
        } finally {
            lease.close();
            exit();
        }
    }
}
