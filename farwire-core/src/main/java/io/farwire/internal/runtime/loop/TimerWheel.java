package io.farwire.internal.runtime.loop;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Timers that fall on a grid of ticks, for work that thousands of connections repeat. Starting one costs the same however many there are,
 * and the loop wakes once for all that share a tick. Only the loop's thread may use it.
 */
public final class TimerWheel {
    /** No delay may span as many ticks. */
    public static final int SLOTS = 1024;

    /** A reusable alarm. */
    public final class Entry {
        private final Runnable action;
        private @Nullable Entry previous;
        private @Nullable Entry next;
        private boolean running;
        private long tick;

        private Entry(Runnable action) {
            this.action = action;
        }

        /** It runs up to a tick early. */
        public void start(long delayNanos) {
            cancel();
            tick = Math.floorDiv(loop.nanoTime() + delayNanos, tickNanos);
            int slot = slotOf(tick);
            next = first[slot];
            if (next != null) {
                next.previous = this;
            }
            first[slot] = this;
            occupied.set(slot);
            running = true;
            if (!turning && (!timer.isRunning() || tick < dueTick)) {
                wakeAt(tick);
            }
        }

        public void cancel() {
            if (!running) {
                return;
            }
            running = false;
            if (next != null) {
                next.previous = previous;
            }
            if (previous != null) {
                previous.next = next;
            } else {
                first[slotOf(tick)] = next;
                occupied.set(slotOf(tick), next != null);
            }
            previous = null;
            next = null;
        }
    }

    private final EventLoop loop;
    private final long tickNanos;
    private final Timer timer;
    private final @Nullable Entry[] first = new Entry[SLOTS];
    private final BitSet occupied = new BitSet(SLOTS);
    private long dueTick;
    private boolean turning;

    public TimerWheel(EventLoop loop, long tickNanos) {
        this.loop = loop;
        this.tickNanos = tickNanos;
        timer = new Timer(loop, this::turn);
    }

    /** The action must not throw. */
    public Entry newEntry(Runnable action) {
        return new Entry(action);
    }

    private static int slotOf(long tick) {
        return Math.floorMod(tick, SLOTS);
    }

    private void wakeAt(long tick) {
        dueTick = tick;
        timer.start(tick * tickNanos - loop.nanoTime());
    }

    private void turn() {
        long now = Math.floorDiv(loop.nanoTime(), tickNanos);
        turning = true;
        try {
            for (long tick = Math.max(dueTick, now - SLOTS + 1); tick <= now; tick++) {
                for (Entry due; (due = firstDue(slotOf(tick), now)) != null; ) {
                    due.cancel();
                    due.action.run();
                }
            }
        } finally {
            turning = false;
            int from = slotOf(now + 1);
            int slot = occupied.nextSetBit(from) >= 0 ? occupied.nextSetBit(from) : occupied.nextSetBit(0);
            if (slot >= 0) {
                wakeAt(now + 1 + Math.floorMod(slot - from, SLOTS));
            }
        }
    }

    /** Only after a stall does a slot hold entries of two laps. */
    private @Nullable Entry firstDue(int slot, long now) {
        Entry entry = first[slot];
        while (entry != null && entry.tick > now) {
            entry = entry.next;
        }
        return entry;
    }
}
