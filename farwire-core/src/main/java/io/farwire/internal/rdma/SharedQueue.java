package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.loop.Source;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A completion queue and the links that are seated on it. It has an entry for every slot of theirs. */
final class SharedQueue extends Source {
    final Holds holds = new Holds();
    final CompletionQueue completions;

    private final EventLoop loop;
    private final SharedCard card;
    private final Poller.Watch watch;
    private final BitSet takenSeats = new BitSet();
    private @Nullable RdmaLink[] seats = new RdmaLink[4];
    private long generation;
    private int reserved;
    /** The entries of closed links, whose completions may still be in the queue. */
    private int haunted;
    /** How many more completions must be polled before theirs are certainly gone. */
    private int hauntedFor;

    private boolean armed;
    private boolean dispatching;
    private boolean stopped;

    SharedQueue(EventLoop loop, SharedCard card, int entries) {
        this.loop = loop;
        this.card = card;
        completions = card.card.newCompletionQueue(entries);
        try {
            holds.atEnd(completions::close);
            watch = loop.poller().watch(completions.descriptor(), this::onReadable);
        } catch (RuntimeException | Error failure) {
            holds.release();
            throw failure;
        }
        loop.heat(this);
    }

    int capacity() {
        return completions.capacity();
    }

    boolean hasRoom(int entries) {
        return !stopped && reserved + haunted + entries <= capacity();
    }

    /** Returns whether there is now room for {@code entries}. */
    boolean grow(int entries, int most) {
        long needed = (long) reserved + haunted + entries;
        if (stopped || needed > most) {
            return false;
        }
        try {
            completions.resize((int) Math.min(most, Math.max(needed, 2L * capacity())));
            return true;
        } catch (CardException | OutOfMemoryError refused) {
            return false;
        }
    }

    void reserve(int entries) {
        reserved += entries;
    }

    /** Called once the queue pair is destroyed. Returns whether it was the last. */
    boolean unreserve(int entries) {
        reserved -= entries;
        haunted += entries;
        hauntedFor = capacity();
        if (!stopped) {
            loop.heat(this);
        }
        return reserved == 0;
    }

    /** Picks the bits by which a new link's work ids will name it. */
    long nextOwner() {
        return WorkId.owner(takenSeats.nextClearBit(0), ++generation);
    }

    void seat(RdmaLink link) {
        int seat = WorkId.seatOf(link.owner);
        if (seat == seats.length) {
            seats = Arrays.copyOf(seats, 2 * seat);
        }
        takenSeats.set(seat);
        seats[seat] = link;
    }

    void unseat(RdmaLink link) {
        int seat = WorkId.seatOf(link.owner);
        takenSeats.clear(seat);
        seats[seat] = null;
    }

    @Override
    protected int poll() {
        int count;
        try {
            count = completions.poll();
        } catch (CardException | OutOfMemoryError failure) {
            ruin(failure);
            return 1;
        }
        if (haunted > 0) {
            hauntedFor -= count;
            if (count == 0 || hauntedFor <= 0) {
                haunted = 0;
            }
        }
        if (count > 0) {
            dispatching = true;
            try {
                dispatch(count);
            } finally {
                dispatching = false;
            }
        }
        return count;
    }

    private void dispatch(int count) {
        for (int i = 0; i < count; i++) {
            long id = completions.id(i);
            RdmaLink link = seats[WorkId.seatOf(id)];
            if (link != null && link.owner == WorkId.ownerOf(id)) {
                try {
                    link.onCompletion(id, completions.status(i), completions.byteCount(i));
                } catch (RuntimeException | Error failure) {
                    // The rest of the batch belongs to other links too.
                    link.abandon(failure);
                }
            }
        }
    }

    /** Dispatches everything that is in the queue now. */
    void drain() {
        if (dispatching || card.isGone()) {
            return;
        }
        for (int left = capacity(), count; left > 0 && !stopped && (count = poll()) > 0; ) {
            left -= count;
        }
    }

    @Override
    protected boolean arm() {
        try {
            if (!armed) {
                completions.arm();
                armed = true;
            }
        } catch (CardException | OutOfMemoryError failure) {
            ruin(failure);
            return false;
        }
        return poll() == 0;
    }

    private void onReadable() {
        try {
            completions.acknowledge();
            armed = false;
            loop.heat(this);
        } catch (CardException | OutOfMemoryError failure) {
            ruin(failure);
        }
    }

    private void ruin(Throwable failure) {
        stop();
        card.drainEvents();
        FarwireException cause = card.isGone() ? Failures.deviceGone(card.card.name()) : Failures.of(failure);
        for (RdmaLink link : seats) {
            if (link != null) {
                link.fail(cause);
            }
        }
    }

    /** Stops polling and watching, for good. */
    void stop() {
        if (!stopped) {
            stopped = true;
            watch.close();
            loop.forget(this);
        }
    }

    void close() {
        stop();
        holds.release();
    }
}
