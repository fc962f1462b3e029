package io.farwire.internal.connection.rpc;

import io.farwire.internal.lane.Payload;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.RequestIds;
import java.util.Arrays;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The requests of one lane that have yet to be answered. The application knows each by an id of this end's, which also names the lane and is
 * not used again.
 */
public final class OwedRequests {
    /** Reused, unless the application has kept its message. */
    static final class Entry implements Payload.Request {
        private final LongSupplier clock;
        private long id;
        private long wireId;
        private long deadline;
        private boolean isOwed;
        private boolean isKept;
        private volatile boolean cancelled;
        private volatile boolean lostConnection;

        Entry(LongSupplier clock) {
            this.clock = clock;
        }

        long wireId() {
            return wireId;
        }

        @Override
        public long id() {
            return id;
        }

        @Override
        public long nanosLeft() {
            return deadline - clock.getAsLong();
        }

        @Override
        public boolean isWithdrawn() {
            return cancelled || nanosLeft() <= 0;
        }

        @Override
        public boolean hasLostConnection() {
            return lostConnection;
        }

        @Override
        public void keep() {
            isKept = true;
        }
    }

    private final int laneNumber;
    private final int limit;
    private final RequestClock clock;

    /** By index. */
    private @Nullable Entry[] entries = {};

    /** By index, the wire id of a request whose cancellation has overtaken it. */
    private long[] cancelledAhead = {};

    private int generation;
    private int count;

    public OwedRequests(int laneNumber, int limit, RequestClock clock) {
        this.laneNumber = laneNumber;
        this.limit = limit;
        this.clock = clock;
    }

    /** The lane of the request that the application knows by this id. */
    public static int laneNumber(long id) {
        return (int) (id >>> RequestIds.INDEX_BITS) & (Frames.MOST_LANES - 1);
    }

    /** Returns null, and owes nothing, if nobody waits for the request any more. */
    @Nullable
    Entry add(long wireId) {
        int index = checkedIndex(wireId);
        Entry entry = entries[index];
        Protocol.check(entry == null || !entry.isOwed, "a request in the place of one that is unanswered");
        boolean cancelled = cancelledAhead[index] == wireId;
        cancelledAhead[index] = IdAllocator.NONE;
        long now = clock.batch().recent();
        long left = clock.nanosLeft(wireId, now);
        if (left <= BatchClock.ERROR_NANOS) {
            now = clock.batch().exact();
            left = clock.nanosLeft(wireId, now);
        }
        if (cancelled || left <= 0) {
            return null;
        }
        if (entry == null || entry.isKept) {
            entry = new Entry(clock.own());
            entries[index] = entry;
        }
        generation = generation == Integer.MAX_VALUE ? 1 : generation + 1;
        entry.id = (long) generation << Integer.SIZE | (long) laneNumber << RequestIds.INDEX_BITS | index;
        entry.wireId = wireId;
        entry.deadline = now + left;
        entry.isOwed = true;
        count++;
        return entry;
    }

    private int checkedIndex(long wireId) {
        int index = RequestIds.index(wireId);
        Protocol.check(wireId != IdAllocator.NONE && index < limit, "more requests than max-requests allows");
        if (index >= entries.length) {
            int length = Math.min(2 * index + 4, limit);
            cancelledAhead = Arrays.copyOf(cancelledAhead, length);
            entries = Arrays.copyOf(entries, length);
        }
        return index;
    }

    /** Null unless it is owed. */
    @Nullable
    Entry find(long id) {
        int index = RequestIds.index(id);
        Entry entry = index < entries.length ? entries[index] : null;
        return entry != null && entry.isOwed && entry.id == id ? entry : null;
    }

    void remove(Entry entry) {
        entry.isOwed = false;
        count--;
    }

    /** Returns the request if it is owed. Otherwise it has been answered, or is still to come. */
    @Nullable
    Entry cancel(long wireId) {
        int index = checkedIndex(wireId);
        Entry entry = entries[index];
        if (entry == null || !entry.isOwed || entry.wireId != wireId) {
            cancelledAhead[index] = wireId;
            return null;
        }
        if (entry.isKept) {
            entry.cancelled = true;
        }
        return entry;
    }

    boolean isEmpty() {
        return count == 0;
    }

    void end() {
        for (Entry entry : entries) {
            if (entry != null && entry.isOwed) {
                entry.lostConnection = true;
            }
        }
    }
}
