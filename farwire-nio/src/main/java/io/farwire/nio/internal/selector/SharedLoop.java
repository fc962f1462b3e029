package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The event loop of one or more sockets, driven by whichever thread needs it to move: a reader, a writer, a selector, or
 * else the progress thread. So bytes pass between the program's thread and the link with no hand-off.
 *
 * <p>Whoever lets go of the loop leaves it either pending, if every selector that watches it will look again before it
 * sleeps, or armed, so that its descriptor wakes the sleepers.
 */
public final class SharedLoop {
    /** From {@link #takeOverIfIdle()}: the program is driving it. */
    public static final long IN_USE = -1;

    /** From {@link #takeOverIfIdle()}: it has been retired, and its connections have ended. */
    static final long FINISHED = -2;

    /** How long the connection of a closed socket waits for a peer that is frozen or cut off. */
    public static final Duration LINGER = Duration.ofMinutes(2);

    private static final int MAX_ITERATIONS_TO_PARK = 8;

    public final HostedLoop hosted;
    public final IoLoop events;
    /** The pollers that watch the loop's descriptor. */
    final Registrations registrations;

    private final ReentrantLock lock = new ReentrantLock();
    private final DescriptorBudget.Lease lease;
    private final Runnable wakeProgressThread;
    private volatile boolean progressThreadCalled;
    private boolean changed;
    private @Nullable LoopMember firstChanged;
    // Since the progress thread's last turn, whether the program has taken the loop, and whether it has iterated.
    private boolean used;
    private boolean iterated;
    private boolean retired;
    private boolean shuttingDown;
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

    /** For the loop's callbacks: something has happened that a poller may be waiting for. */
    public void noteChange() {
        changed = true;
    }

    /** As {@link #noteChange()}, and has those who wait for this socket told. */
    void noteChange(LoopMember member) {
        noteChange();
        if (!member.listed) {
            member.listed = true;
            member.nextChanged = firstChanged;
            firstChanged = member;
        }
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
    boolean iterate() {
        iterated = true;
        return mayIterate() && (watched ? events.pollDescriptors() : events.poll()) > 0;
    }

    /** As {@link #iterate()}, and sure to find what only a descriptor announces. */
    public boolean iterateFromKernel() {
        iterated = true;
        return mayIterate() && events.pollDescriptors() > 0;
    }

    /** A callback that logs can reach another socket of this loop, if the program sends its log over one. */
    private boolean mayIterate() {
        return !retired && !events.inCallback();
    }

    /** For the loop's holder. An iteration would run only its share of the tasks, which may all be other sockets'. */
    void runInCallback(Runnable task) {
        if (events.inCallback()) {
            task.run();
        } else if (!retired && events.submit(task)) {
            events.runTasks();
            var _ = iterate();
        }
    }

    /** Starts what was sent on its way, and lets go of the loop. */
    public void leave() {
        try {
            if (mayIterate()) {
                events.flush();
            }
            // The flush may have ended the last connection.
            if (mayIterate()) {
                leaveToPollers();
            } else {
                announce();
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
        if (lock.getHoldCount() == 1) {
            events.giveBack();
        }
        lock.unlock();
    }

    /** One turn for a thread that spins, unless another is at it or waits to be. Returns whether there was work. */
    boolean drive() {
        if (lock.hasQueuedThreads() || !tryEnter()) {
            return false;
        }
        try {
            return iterate();
        } finally {
            leave();
        }
    }

    /** For a selector that has found the descriptor readable. A mere heartbeat leaves the loop as it was. */
    void onReadable() {
        enter();
        try {
            var _ = iterateFromKernel();
            if (mayIterate()) {
                if (changed) {
                    leaveToPollers();
                } else {
                    var _ = arm();
                }
            } else {
                announce();
            }
        } finally {
            exit();
        }
    }

    /** For a selector that is about to stop polling. */
    void prepareToSleep() {
        enter();
        try {
            var _ = mayIterate() ? arm() : 0;
        } finally {
            exit();
        }
    }

    /** Has the progress thread take the loop over now, rather than once the program has left it alone. Any thread. */
    void callProgressThread() {
        progressThreadCalled = true;
        wakeProgressThread.run();
    }

    /** The progress thread's turn. Returns how long it may rely on the descriptor, or {@link #IN_USE} or {@link #FINISHED}. */
    public long takeOverIfIdle() {
        if (!tryEnter()) {
            return IN_USE;
        }
        try {
            watched = false;
            if (retired && !shuttingDown) {
                // Here, because this thread tries again if the heap is full.
                hosted.startShutdown(LINGER);
                shuttingDown = true;
            }
            boolean inUse = used && !progressThreadCalled;
            boolean driven = inUse && iterated;
            progressThreadCalled = false;
            used = false;
            iterated = false;
            if (driven) {
                return IN_USE;
            }
            // A program that only reads what has been delivered already does nothing for the loop's other sockets.
            events.pollDescriptors();
            long nanos = arm();
            if (inUse) {
                return IN_USE;
            }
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
            for (LoopMember member; (member = firstChanged) != null; ) {
                // It leaves the list only afterwards, so that a full heap loses no wake-up.
                member.registrations.wakeInterested();
                firstChanged = member.nextChanged;
                member.nextChanged = null;
                member.listed = false;
            }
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

    /** Leaves the loop to the progress thread for good, which frees it once it is empty. For its holder. */
    void retire() {
        if (!retired) {
            registrations.close();
            retired = true;
            callProgressThread();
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
