package io.farwire.internal.transport.rdma.datapath;

import io.farwire.Metric;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.rdma.device.QueuePair;
import java.util.ArrayDeque;

/**
 * The slots of a queue pair's send queue, which packets and one-sided work share. A completion frees its own request
 * and all before it, so only a few are signalled: never less than one in half a queue, or it could fill for good.
 *
 * <p>To stage a request, get {@link #flags}, pass them and {@link #nextId} to the queue pair, and call {@link #staged}.
 */
public final class SendQueue {
    /** On iWARP a WRITE is staged together with the READ that proves it. */
    private static final int MOST_REQUESTS_AT_ONCE = 2;

    /** One-sided work, which has to be told when its request ends. */
    public abstract static class Job {
        private long sequence;
        private boolean fetches;

        public abstract void completed();
    }

    private final QueuePair queuePair;

    private final Counters counters;
    private final long owner;
    private final int slots;

    /** The slots that packets and jobs may take. The rest are kept for probes. */
    private final int depth;

    private final int mostPackets;
    private final int mostJobs;
    private final int signalEvery;
    private final int mostFetches;
    private final int signalFromBytes;
    private final int placeMask;
    private final long wordsOffset;
    /** For each request, how much of the staging ring is free once it has completed. */
    private final long[] ringPositions;

    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    /** The sequence number of the next request. */
    private long next;

    private long posted;
    private long signalled;
    private long reported;
    private long fetched;
    private long freed;
    private long ringPosition;
    private long freedRingPosition;
    private int fetches;
    private boolean signalNextPost;

    public SendQueue(QueuePair queuePair, long owner, QueuePairConfig config, Counters counters) {
        this.queuePair = queuePair;
        this.owner = owner;
        this.counters = counters;
        slots = config.shape().sendDepth();
        depth = slots - TailLossProbe.slotsToKeep(config);
        mostPackets = depth - Math.max(MOST_REQUESTS_AT_ONCE, depth / 8);
        mostJobs = depth - depth / 4;
        signalEvery = Math.max(1, depth / 2);
        signalFromBytes = config.isIwarp() ? MemoryPool.PAGE_BYTES : Integer.MAX_VALUE;
        // Soft-iWARP reports a READ just before it frees the READ's place.
        mostFetches = Math.max(1, config.initiatorDepth() - (config.isIwarp() ? 1 : 0));
        placeMask = config.slotPlaces() - 1;
        wordsOffset = config.wordsOffset();
        ringPositions = new long[placeMask + 1];
    }

    /** For a packet. Packets and jobs each leave a part of the queue to the other, so that neither can starve. */
    public boolean hasSlot() {
        long used = next - freed;
        return used < mostPackets || (used < depth && used - jobs.size() < mostPackets);
    }

    public boolean hasSlotsForJobs(int requests) {
        return next - freed + requests <= depth && jobs.size() + requests <= mostJobs;
    }

    /** A READ or an atomic operation beyond the card's depth would hold up every packet behind it. */
    public boolean mayFetch() {
        return fetches < mostFetches;
    }

    public boolean isIdle() {
        return next == freed;
    }

    /** For a probe, which may take the very last slot. */
    public boolean isFull() {
        return next - freed >= slots;
    }

    /** How many requests have been posted. */
    long posted() {
        return posted;
    }

    /** How many requests have been staged. */
    long staged() {
        return next;
    }

    boolean hasCompleted(long requests) {
        return freed >= requests;
    }

    public boolean hasJobs() {
        return !jobs.isEmpty();
    }

    long freedRingPosition() {
        return freedRingPosition;
    }

    /** Where in the link's floor the next request has eight bytes to itself. */
    public long nextWord() {
        return wordsOffset + (next & placeMask) * Long.BYTES;
    }

    public long nextId(long kind) {
        return owner | kind | (next & WorkId.NUMBER_MASK);
    }

    public int flags(boolean signal) {
        return signal || next + 1 - signalled >= signalEvery ? QueuePair.SIGNALLED : 0;
    }

    /**
     * For a request that carries data. Soft-iWARP lends TCP the very pages of an unsignalled request of a page or more,
     * so a later completion would not make them safe to reuse. It copies those of a signalled one.
     */
    public int flags(boolean signal, int bytes) {
        return flags(signal || bytes >= signalFromBytes);
    }

    /** Counts a packet that ends at this position of the staging ring. */
    void staged(int flags, long endInRing) {
        ringPosition = endInRing;
        staged(flags);
    }

    /** Counts a job's request. A fetch must be signalled; any other soon will be, or a later one. */
    public void staged(int flags, Job job, boolean isFetch) {
        job.sequence = next;
        job.fetches = isFetch;
        fetches += isFetch ? 1 : 0;
        jobs.add(job);
        signalNextPost = true;
        staged(flags);
    }

    public void staged(int flags) {
        ringPositions[(int) next & placeMask] = ringPosition;
        next++;
        if ((flags & QueuePair.SIGNALLED) != 0) {
            signalled = next;
            signalNextPost = false;
        }
        if (next - posted == QueuePair.MAX_STAGED) {
            post();
        }
    }

    /** Stages a READ of nothing, which completes only once the peer's card has placed everything before it. */
    public void probe(Job job, long remoteAddress, int remoteKey) {
        queuePair.read(nextId(WorkId.FETCH), QueuePair.SIGNALLED, remoteAddress, remoteKey);
        staged(QueuePair.SIGNALLED, job, true);
    }

    public void post() {
        if (posted == next) {
            return;
        }
        if (signalNextPost) {
            signalNextPost = false;
            signalled = next;
            queuePair.signalLast();
        }
        long requests = next - posted;
        posted = next;
        queuePair.post();
        counters.add(Metric.POSTS, 1);
        counters.add(Metric.WORK_REQUESTS, requests);
    }

    /** Soft-iWARP completes a SEND ahead of an earlier READ, so nothing is freed past a fetch that is unreported. */
    public void completed(long id) {
        long end = freed + ((WorkId.numberOf(id) - freed) & WorkId.NUMBER_MASK) + 1;
        reported = Math.max(reported, end);
        if (WorkId.kindOf(id) == WorkId.FETCH) {
            fetched = end;
        }
        long free = reported;
        for (Job job; (job = jobs.peek()) != null && job.sequence < reported; ) {
            if (job.fetches && job.sequence >= fetched) {
                free = job.sequence;
                break;
            }
            fetches -= job.fetches ? 1 : 0;
            jobs.remove().completed();
        }
        if (free > freed) {
            freed = free;
            freedRingPosition = ringPositions[(int) (free - 1) & placeMask];
        }
    }
}
