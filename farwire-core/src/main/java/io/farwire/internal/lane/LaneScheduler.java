package io.farwire.internal.lane;

import io.farwire.Priority;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import java.util.Arrays;

/**
 * Shares a connection's link between the lanes that send on it, by weighted fair queueing. Each lane has a virtual time, which its bytes
 * advance, and the earliest goes first. So a quiet lane never waits for a busy one, and a busy one always gets its share.
 */
public final class LaneScheduler {
    private static final class Entry {
        final SendLane lane;

        /** How far a byte advances its time. A higher priority has a lower cost. */
        final int cost;

        long time;
        long smallItems;
        boolean sentSmall;

        Entry(SendLane lane, int cost) {
            this.lane = lane;
            this.cost = cost;
        }
    }

    private final ConnectionScheduler scheduler;
    private Entry[] entries = {};

    /** The time of the lane that was last served first. A lane that has been quiet starts from here, so it saves up nothing. */
    private long now;

    public LaneScheduler(ConnectionScheduler scheduler) {
        this.scheduler = scheduler;
    }

    public void add(SendLane lane, Priority priority) {
        Entry entry = new Entry(
                lane,
                switch (priority) {
                    case HIGH -> 1;
                    case NORMAL -> 4;
                    case LOW -> 16;
                });
        Entry[] more = Arrays.copyOf(entries, entries.length + 1);
        more[entries.length] = entry;
        entries = more;
    }

    public void pump() {
        Entry[] all = entries;
        // The default lane and its replies are not paced against each other.
        if (all.length > 2) {
            pace(all);
        }
        sort(all);
        Entry leader = null;
        boolean served = false;
        for (int i = 0; i < all.length && scheduler.isOpen(); i++) {
            Entry entry = all[i];
            if (leader != null && entry.time > leader.time) {
                scheduler.pumpSoon();
                return;
            }
            long before = entry.lane.movedBytes();
            entry.lane.pump();
            long moved = entry.lane.movedBytes() - before;
            if (moved > 0) {
                now = served ? now : entry.time;
                served = true;
                entry.time += moved * entry.cost;
                leader = leader == null && !entry.lane.isQueueEmpty() ? entry : leader;
            }
        }
    }

    /** By insertion, since few change places between two pumps. */
    private void sort(Entry[] all) {
        for (int i = 0; i < all.length; i++) {
            Entry entry = all[i];
            entry.time = Math.max(entry.time, now);
            int place = i;
            for (; place > 0 && goesBefore(entry, all[place - 1]); place--) {
                all[place] = all[place - 1];
            }
            if (place != i) {
                all[place] = entry;
            }
        }
    }

    private static boolean goesBefore(Entry one, Entry other) {
        return one.time < other.time || (one.time == other.time && one.cost < other.cost);
    }

    /** A lane makes way for any other, of at least its priority, that has sent something small since the last pump. */
    private static void pace(Entry[] all) {
        int lowest = Integer.MAX_VALUE;
        int second = Integer.MAX_VALUE;
        for (Entry entry : all) {
            entry.sentSmall = entry.lane.smallItems() != entry.smallItems;
            if (entry.sentSmall) {
                entry.smallItems = entry.lane.smallItems();
                second = Math.min(second, Math.max(lowest, entry.cost));
                lowest = Math.min(lowest, entry.cost);
            }
        }
        for (Entry entry : all) {
            int ofOthers = entry.sentSmall && entry.cost == lowest ? second : lowest;
            if (ofOthers <= entry.cost) {
                entry.lane.pace();
            }
        }
    }
}
