package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** A node's locked memory. Optional uses get only a share, so that they cannot keep new connections out. */
public final class NodeMemlockQuota implements MemlockQuota {
    /** Under the usual limit of 8 MiB, enough for 100 idle connections. */
    private static final int SIXTEENTHS_FOR_CONNECTIONS = 9;

    private static final long MOST_KEPT_FOR_CONNECTIONS = 512L << 20;
    private static final long TRIM_INTERVAL_NANOS = 100_000_000;
    private static final long KERNEL_REST_NANOS = 1_000_000_000;
    private static final long NEVER = Long.MIN_VALUE;

    /** A new link that stays quiet has given its buffers back within this time, if memory is short. */
    private static final long NEW_LINK_NANOS = 2_000_000_000;

    /** Something that locks memory, and fails with {@code NO_MEMORY} if it cannot. */
    public interface Locking<T> {
        T attempt() throws FarwireException;
    }

    private final long limit;
    private final long optionalLimit;
    private final Pages pages;
    private final MemoryPool pool;
    private final AtomicBoolean grantWasRefused = new AtomicBoolean();
    private final AtomicBoolean growthWasRefused = new AtomicBoolean();
    private final LongSupplier clock;

    private final AtomicLong lastTrim = new AtomicLong(NEVER);
    private final AtomicLong used = new AtomicLong();
    private final AtomicLong optionalUsed = new AtomicLong();
    private final AtomicLong refusals = new AtomicLong();
    private volatile long kernelRefusedAt = NEVER;
    private volatile long kernelRefusedTotal;
    private volatile long lastLinkAt = NEVER;

    public NodeMemlockQuota(long limit, Pages pages, MemoryPool pool, LongSupplier clock) {
        this.limit = limit;
        this.pages = pages;
        this.optionalLimit = limit - Math.min(limit / 16 * SIXTEENTHS_FOR_CONNECTIONS, MOST_KEPT_FOR_CONNECTIONS);
        this.pool = pool;
        this.clock = clock;
    }

    public Pages pages() {
        return pages;
    }

    /** True only the first time, so that a grant which could not be locked is logged once. */
    public boolean isFirstRefusedGrant() {
        return !grantWasRefused.getAndSet(true);
    }

    public long used() {
        return used.get();
    }

    /** How often this limit or the kernel's has been met. */
    public long refusals() {
        return refusals.get();
    }

    public long limit() {
        return limit;
    }

    /** As {@link #isFirstRefusedGrant()}, for a busy link's buffers. */
    boolean isFirstRefusedGrowth() {
        return !growthWasRefused.getAndSet(true);
    }

    /** Whether links take so much of the limit that each should make do with less. */
    public boolean isCrowded() {
        return used.get() - optionalUsed.get() > limit / 4;
    }

    /** Whether a quiet link should give its buffers back at once. */
    public boolean isShort() {
        return isCrowded() || pool.budget().isShort();
    }

    public void onNewLink() {
        lastLinkAt = clock.getAsLong();
    }

    /** Whether a link that found no memory may find some soon. */
    public boolean expectsRefund() {
        return isCrowded() && isRecent(lastLinkAt, NEW_LINK_NANOS);
    }

    /** Busy links leave a sixteenth of the limit for new ones. Only for a worker. */
    void requireRoomToGrow(long bytes) throws FarwireException {
        long needed = bytes + limit / 16;
        if (!hasSpace(needed, Need.ESSENTIAL) && isWorthTrimming(bytes)) {
            pool.trim();
        }
        if (!hasSpace(needed, Need.ESSENTIAL)) {
            throw shortage(needed, Need.ESSENTIAL);
        }
    }

    @Override
    public boolean hasSpace(long bytes, Need need) {
        return bytes <= limit - used.get()
                && (need == Need.ESSENTIAL
                        || (bytes <= optionalLimit - optionalUsed.get() && !kernelWouldRefuse(bytes)));
    }

    @Override
    public synchronized boolean tryCharge(long bytes, Need need) {
        if (!hasSpace(bytes, need)) {
            return false;
        }
        add(bytes, need);
        return true;
    }

    @Override
    public void refund(long bytes, Need need) {
        add(-bytes, need);
    }

    private void add(long bytes, Need need) {
        used.addAndGet(bytes);
        if (need == Need.OPTIONAL) {
            optionalUsed.addAndGet(bytes);
        }
    }

    /** The kernel's limit is shared with the process's other nodes and libraries, so it can be reached before this one. */
    void kernelRefused(long bytes) {
        refusals.incrementAndGet();
        kernelRefusedTotal = used.get() + bytes;
        kernelRefusedAt = clock.getAsLong();
    }

    private boolean kernelWouldRefuse(long bytes) {
        return used.get() + bytes >= kernelRefusedTotal && isRecent(kernelRefusedAt, KERNEL_REST_NANOS);
    }

    /** Whether an optional use should try {@link #trimmingIfShort}. It says so only now and then. */
    public boolean isWorthTrimming(long bytes) {
        long last = lastTrim.get();
        return bytes <= optionalLimit
                && !isRecent(last, TRIM_INTERVAL_NANOS)
                && lastTrim.compareAndSet(last, clock.getAsLong());
    }

    public long nanoTime() {
        return clock.getAsLong();
    }

    private boolean isRecent(long moment, long spanNanos) {
        return moment != NEVER && clock.getAsLong() - moment < spanNanos;
    }

    /** If memory is short, frees the pool's idle blocks and tries once more. Only for a worker. */
    public <T> T trimmingIfShort(Locking<T> locking) throws FarwireException {
        try {
            return locking.attempt();
        } catch (FarwireException failure) {
            if (failure.code() != FarwireException.Code.NO_MEMORY) {
                throw failure;
            }
        }
        pool.trim();
        return locking.attempt();
    }

    @Override
    public FarwireException shortage(long bytes, Need need) {
        refusals.incrementAndGet();
        String state;
        if (bytes > limit - used.get()) {
            state = "the node has locked %d of the %d that it may".formatted(used.get(), limit);
        } else if (need == Need.OPTIONAL && bytes > optionalLimit - optionalUsed.get()) {
            state = "buffers and grants have locked %d of their %d, and the rest is kept for connections"
                    .formatted(optionalUsed.get(), optionalLimit);
        } else {
            state = "the locked-memory limit was reached a moment ago";
        }
        return new FarwireException(
                FarwireException.Code.NO_MEMORY,
                "Cannot lock %d more bytes of memory: %s. Raise the locked-memory limit with 'ulimit -l', or LimitMEMLOCK= under systemd, and rdma.max-locked if it is set."
                        .formatted(bytes, state));
    }
}
