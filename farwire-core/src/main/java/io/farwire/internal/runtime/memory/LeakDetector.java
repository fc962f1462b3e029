package io.farwire.internal.runtime.memory;

import io.farwire.internal.runtime.concurrent.Shards;
import io.farwire.internal.runtime.log.Log;
import java.lang.foreign.MemorySegment;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Takes back the memory of messages and buffers that the application has dropped without closing. Any thread may track
 * a handle; one other thread calls {@link #reclaim}.
 *
 * <p>A handle is tiny and its memory may be huge, so the heap gives the collector no reason to run. When leaks could be
 * what fills the budget or stops a connection, this asks for a collection, as the JDK does for direct buffers.
 */
public final class LeakDetector {
    private static final long FIRST_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long LONGEST_PAUSE_NANOS = Duration.ofMinutes(10).toNanos();

    /** The collector hands references over on a thread of its own, soon after it has run. */
    private static final long HANDOVER_MILLIS = 50;

    /** One handle's reference to its memory. */
    public final class Entry extends PhantomReference<MemorySegment> {
        private final Memory memory;
        private final Entries list;
        private @Nullable Entry previous;
        private @Nullable Entry next;

        private Entry(MemorySegment view, Memory memory, Entries list) {
            super(view, unreachable);
            this.list = list;
            this.memory = memory;
        }

        /** Hands the reference to a new entry for another view. The old view must stay reachable until this returns. */
        public Entry moveTo(MemorySegment view) {
            Entry moved = track(view, memory);
            clear();
            list.unlink(this);
            return moved;
        }

        /** Releases the reference. The handle calls this at most once, and must stay reachable until it returns. */
        public void release() {
            clear();
            list.unlink(this);
            memory.release();
        }
    }

    /** Keeps the entries of one {@linkplain Shards shard} reachable, without which the collector would not report them. */
    private static final class Entries {
        private volatile @Nullable Entry newest;

        /** Keeps the next shard's list off this cache line. */
        @SuppressWarnings("unused")
        private long pad0, pad1, pad2, pad3, pad4, pad5, pad6, pad7;

        synchronized void link(Entry entry) {
            Entry before = newest;
            entry.next = before;
            if (before != null) {
                before.previous = entry;
            }
            newest = entry;
        }

        synchronized void unlink(Entry entry) {
            if (entry.previous != null) {
                entry.previous.next = entry.next;
            } else {
                newest = entry.next;
            }
            if (entry.next != null) {
                entry.next.previous = entry.previous;
            }
            entry.previous = null;
            entry.next = null;
        }
    }

    private final MemoryBudget budget;
    private final Entries[] lists = new Entries[Shards.COUNT];
    private final ReferenceQueue<MemorySegment> unreachable = new ReferenceQueue<>();
    private final AtomicBoolean suspected = new AtomicBoolean();
    private final ReentrantLock reclaiming = new ReentrantLock();
    private volatile @Nullable Thread reclaimer;
    private volatile long collectAbove;
    private long pauseNanos = FIRST_PAUSE_NANOS;
    private long collectedAt = System.nanoTime() - FIRST_PAUSE_NANOS;
    private final AtomicBoolean logged = new AtomicBoolean();

    LeakDetector(MemoryBudget budget) {
        this.budget = budget;
        Arrays.setAll(lists, _ -> new Entries());
    }

    /**
     * Takes over a reference to {@code memory}. The handle must keep {@code view}, which is the segment that it hands out,
     * so that a program which keeps only that segment keeps the memory too.
     */
    public Entry track(MemorySegment view, Memory memory) {
        Entry entry = new Entry(view, memory, lists[Shards.current()]);
        entry.list.link(entry);
        // A program that leaks quickly would outrun the reclaiming thread.
        releaseFound();
        if (hasGrown()) {
            LockSupport.unpark(reclaimer);
        }
        return entry;
    }

    private boolean hasGrown() {
        return budget.isTotalAbove(Math.max(budget.limit(), collectAbove));
    }

    /** A connection has been waiting for memory that nobody gives back. */
    public void suspect() {
        suspected.set(true);
    }

    /** Releases what the collector has found. The caller is unparked when it should call again early. */
    public void reclaim() throws InterruptedException {
        // Several nodes may share a pool.
        if (!reclaiming.tryLock()) {
            return;
        }
        try {
            reclaimer = Thread.currentThread();
            releaseFound();
            boolean stuck = suspected.getAndSet(false) && System.nanoTime() - collectedAt >= pauseNanos;
            if ((stuck || hasGrown()) && Arrays.stream(lists).anyMatch(list -> list.newest != null)) {
                collect();
                // What the application really holds is no reason to collect again, until it has doubled.
                collectAbove = 2 * budget.total();
            }
        } finally {
            reclaiming.unlock();
        }
    }

    private void releaseFound() {
        if (drain(unreachable.poll())) {
            // The collector was still handing these over when the mark was set.
            collectAbove = Math.min(collectAbove, 2 * budget.total());
        }
    }

    private void collect() throws InterruptedException {
        System.gc();
        boolean found = drain(unreachable.remove(HANDOVER_MILLIS));
        pauseNanos = found ? FIRST_PAUSE_NANOS : Math.min(4 * pauseNanos, LONGEST_PAUSE_NANOS);
        collectedAt = System.nanoTime();
    }

    private boolean drain(@Nullable Reference<?> first) {
        for (Reference<?> leaked = first; leaked != null; leaked = unreachable.poll()) {
            ((Entry) leaked).release();
        }
        if (first != null && !logged.getAndSet(true)) {
            Log.warn(
                    "A message or buffer was never closed, and its memory has been reclaimed. Close every reply,"
                            + " retained message and unsent buffer, also on the paths that fail or time out. Until each is found, delivery can stall. This node logs this once.");
        }
        return first != null;
    }
}
