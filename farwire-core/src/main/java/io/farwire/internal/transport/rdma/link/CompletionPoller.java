package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Pollable;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A completion queue and the links that share it. It has an entry for every work request that their queues can hold. */
final class CompletionPoller extends Pollable {
    /** As many as the smallest queue serves. */
    private static final int LINKS_PER_BATCH = 2;

    private final RefCountedScope scope;
    private final int capacity;

    private final EventLoop loop;
    private final OpenDevice card;

    private final BitSet usedIndexes = new BitSet();
    private @Nullable RdmaLink[] links = new RdmaLink[4];
    /** The worker of its first link makes it. The loop reads it only once that link has been handed over. */
    @SuppressWarnings("NullAway.Init")
    private CompletionQueue completions;

    private Poller.@Nullable Watch watch;
    private long generation;
    private int reserved;
    private int attached;
    /** The entries of closed links, whose completions may still be in the queue. */
    private int staleEntries;
    /** How many more completions must be polled before those stale entries are certainly gone. */
    private int pollsUntilClean;

    private boolean armed;
    private boolean dispatching;
    private boolean stopped;

    CompletionPoller(EventLoop loop, OpenDevice card, int capacity) {
        this.loop = loop;
        this.card = card;
        this.capacity = capacity;
        scope = card.newScope();
        card.keepFor(scope);
    }

    /** For a worker whose link has entries reserved here. */
    synchronized CompletionQueue open() throws FarwireException {
        if (completions == null) {
            completions = card.newCompletionQueue(capacity, scope);
        }
        return completions;
    }

    void keepFor(RefCountedScope user) {
        user.keep(scope);
    }

    int capacity() {
        return capacity;
    }

    boolean hasSpace(int entries) {
        return !stopped && reserved + staleEntries + entries <= capacity;
    }

    void reserve(int entries) {
        reserved += entries;
    }

    /** Called once the queue pair is destroyed. Returns whether it was the last. */
    boolean unreserve(int entries) {
        reserved -= entries;
        staleEntries += entries;
        pollsUntilClean = capacity;
        if (!stopped && watch != null) {
            loop.startPolling(this);
        }
        return reserved == 0;
    }

    /** Picks the bits by which a new link's work ids will name it. */
    long nextOwner() {
        return WorkId.owner(usedIndexes.nextClearBit(0), ++generation);
    }

    void attach(RdmaLink link) {
        if (watch == null && !stopped) {
            watch = loop.poller().watch(completions.descriptor(), this::onReadable);
            loop.startPolling(this);
        }
        int index = WorkId.indexOf(link.owner());
        if (index == links.length) {
            links = Arrays.copyOf(links, 2 * index);
        }
        usedIndexes.set(index);
        attached++;
        links[index] = link;
    }

    void detach(RdmaLink link) {
        int index = WorkId.indexOf(link.owner());
        usedIndexes.clear(index);
        attached--;
        links[index] = null;
    }

    /** A queue that is behind gets batches by its number of links, or those on a small queue would get the larger share. */
    @Override
    protected int poll() {
        int count = pollBatch();
        int total = count;
        for (int served = LINKS_PER_BATCH;
                count == CompletionQueue.BATCH && served < attached && !stopped && !loop.stalls.isOverrun();
                served += LINKS_PER_BATCH) {
            count = pollBatch();
            total += count;
        }
        return total;
    }

    private int pollBatch() {
        int count;
        try {
            count = completions.poll();
        } catch (DeviceException | OutOfMemoryError failure) {
            failAll(failure);
            return 1;
        }
        if (staleEntries > 0) {
            pollsUntilClean -= count;
            if (count == 0 || pollsUntilClean <= 0) {
                staleEntries = 0;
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
            RdmaLink link = links[WorkId.indexOf(id)];
            if (link != null && link.owner() == WorkId.ownerOf(id)) {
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
        for (int left = capacity, count; left > 0 && !stopped && (count = pollBatch()) > 0; ) {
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
        } catch (DeviceException | OutOfMemoryError failure) {
            failAll(failure);
            return false;
        }
        return poll() == 0;
    }

    private void onReadable() {
        try {
            completions.acknowledge();
            armed = false;
            loop.startPolling(this);
        } catch (DeviceException | OutOfMemoryError failure) {
            failAll(failure);
        }
    }

    private void failAll(Throwable failure) {
        stop();
        card.drainEvents();
        FarwireException cause = card.isGone() ? RdmaFailures.deviceGone(card.name()) : RdmaFailures.of(failure);
        for (RdmaLink link : links) {
            if (link != null) {
                link.fail(cause);
            }
        }
    }

    /** Stops polling and watching, for good. */
    void stop() {
        if (!stopped) {
            stopped = true;
            if (watch != null) {
                watch.close();
            }
            loop.stopPolling(this);
        }
    }

    void close() {
        stop();
        scope.release();
    }
}
