package io.farwire.internal.runtime.memory;

import io.farwire.internal.runtime.concurrent.ShardedCounter;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The bound on a pool's memory in use. Any thread may use it.
 *
 * <p>Every block counts, but most cannot be refused: they hold what a peer was already allowed to send. Those are
 * bounded by each connection's {@linkplain #window window}. Larger blocks are asked for through a {@link BudgetClaim}, and
 * granted while at most half the limit is in use, so that the other half is left for the windows. Past that, claims
 * wait in order.
 *
 * <p>What fills the budget may be waiting for the very message that is held up. So each kind of use may overdraw it by
 * a fixed number of blocks, and no kind can deadlock another.
 *
 * <p>The counts are {@linkplain ShardedCounter sharded} while they are far below any value that decides something, and nobody waits.
 */
public final class MemoryBudget {
    /** What a connection may always have in each of its windows and queues. */
    public static final int LEAST_SHARE_BYTES = 32 * 1024;

    /** The n-th connection gets 1/n of this part of the limit. That sum grows only with the logarithm of n. */
    private static final int WINDOW_PARTS = 16;

    private static final long NOBODY_WAITS = Long.MIN_VALUE;

    /** The kinds of use, each with a queue of its own. */
    public enum Use {
        /** Two, so that one message that the application holds for ever blocks nothing. */
        INCOMING_MESSAGES(2),
        INCOMING_REPLIES(1),
        OUTGOING_MESSAGES(1),
        OUTGOING_REPLIES(1);

        private final int overdrafts;

        Use(int overdrafts) {
            this.overdrafts = overdrafts;
        }
    }

    /** One use's claims. Only the budget's lock changes it. */
    static final class Queue {
        final Set<BudgetClaim> waiting = new LinkedHashSet<>();
        final int maxOverdrafts;
        volatile boolean hasWaiters;
        volatile int overdrafts;

        Queue(Use use) {
            maxOverdrafts = use.overdrafts;
        }
    }

    /** The sum of all {@link WaitingBytes}. */
    final ShardedCounter waiting = new ShardedCounter(0);

    /** Each runs whenever {@link #waiting} falls. */
    final Set<Runnable> onLessWaiting = new CopyOnWriteArraySet<>();

    private final Map<Use, Queue> queues = new EnumMap<>(Use.class);
    private final Set<Runnable> awaitingRepayment = new LinkedHashSet<>();
    private final ShardedCounter used = new ShardedCounter(0);
    private final ShardedCounter exempt = new ShardedCounter(0);
    private final AtomicLong arenas = new AtomicLong();
    private final AtomicLong lent = new AtomicLong();
    private final AtomicLong grants = new AtomicLong();
    private final AtomicBoolean shortageSeen = new AtomicBoolean();
    private volatile long limit;

    /** A waiter can be served once no more than this is in use. So most releases take no lock. */
    private volatile long serveAt = NOBODY_WAITS;

    MemoryBudget(long limit) {
        this.limit = limit;
        for (Use use : Use.values()) {
            queues.put(use, new Queue(use));
        }
        setCeilings();
    }

    public long limit() {
        return limit;
    }

    public synchronized void limit(long bytes) {
        limit = bytes;
        serve();
    }

    /** The bytes in use, exempt ones too. */
    public long total() {
        return used.sum() + exempt.sum();
    }

    /** Whether the {@link #total} is above {@code bytes}. It reads other threads' shards only if that is close. */
    boolean isTotalAbove(long bytes) {
        return used.upperBound() + exempt.upperBound() > bytes && total() > bytes;
    }

    /** Whether large blocks have to wait, and queues should stay short. */
    public boolean isShort() {
        return used.upperBound() > limit / 2;
    }

    public boolean isExceeded() {
        return used.upperBound() > limit;
    }

    /** Whether so much could be kept for speed alone, and leave the budget far from short. */
    public boolean hasPlentyFor(long bytes) {
        return used.isAtMost(limit / 4 - bytes);
    }

    /** Arenas last as long as their connections, and only add speed. So together they get a quarter of the limit. */
    public boolean tryReserveArena(long bytes) {
        boolean fits = arenas.addAndGet(bytes) <= limit / 4 && !isShort();
        if (!fits) {
            releaseArena(bytes);
        }
        return fits;
    }

    public void releaseArena(long bytes) {
        arenas.addAndGet(-bytes);
    }

    /** Takes so much of what busy connections may add to their windows and rings, which is an eighth of the limit. */
    public boolean tryLend(long bytes) {
        boolean fits = lent.addAndGet(bytes) <= limit / 8 && !isShort();
        if (!fits) {
            endLoan(bytes);
        }
        return fits;
    }

    public void endLoan(long bytes) {
        lent.addAndGet(-bytes);
    }

    /** The receive window for a node's newest connection, when it has so many. */
    public int window(int wanted, int connections) {
        return (int) Math.min(wanted, Math.max(LEAST_SHARE_BYTES, limit / WINDOW_PARTS / Math.max(1, connections)));
    }

    /** The bound for now on a queue that is usually allowed {@code bytes}. */
    public long bound(long bytes) {
        return bytes > LEAST_SHARE_BYTES && isShort() ? LEAST_SHARE_BYTES : bytes;
    }

    /** A number that grows whenever a waiting claim is served. */
    public long grants() {
        return grants.get();
    }

    /** True only the first time, so that a shortage is logged once. */
    public boolean isFirstShortage() {
        return !shortageSeen.getAndSet(true);
    }

    public boolean hasWaiters() {
        return serveAt != NOBODY_WAITS;
    }

    /** Keeps a block that is in use from making anybody wait, until it is {@linkplain #endExemption counted} again. */
    public void exempt(long bytes) {
        exempt.add(bytes);
        credit(bytes);
    }

    public void endExemption(long bytes) {
        charge(bytes);
        exempt.subtract(bytes);
    }

    /** Whether replies, which cannot be refused, overdraw a short budget. One may, so that one slow reader stops no others. */
    public boolean isOverdrawnByReplies() {
        return isShort() && queue(Use.OUTGOING_REPLIES).overdrafts > 1;
    }

    /** As {@link #isOverdrawnByReplies()}. If so, {@code onRepaid} runs once when that ends, and must not block. */
    public boolean awaitRepayment(Runnable onRepaid) {
        if (!isOverdrawnByReplies()) {
            return false;
        }
        synchronized (this) {
            awaitingRepayment.add(onRepaid);
            serve();
        }
        return true;
    }

    public synchronized void stopAwaiting(Runnable onRepaid) {
        awaitingRepayment.remove(onRepaid);
        serve();
    }

    Queue queue(Use use) {
        return Objects.requireNonNull(queues.get(use));
    }

    void charge(long bytes) {
        used.add(bytes);
        serveIfDue();
    }

    boolean tryCharge(long bytes) {
        boolean fits = used.tryAdd(bytes, limit / 2);
        serveIfDue();
        return fits;
    }

    void credit(long bytes) {
        used.subtract(bytes);
        serveIfDue();
    }

    /** A charge needs this too, since it may be what takes another thread's release out of its shard. */
    private void serveIfDue() {
        if (used.upperBound() <= serveAt) {
            serve();
        }
    }

    private void setCeilings() {
        used.ceiling(hasWaiters() ? 0 : limit / 4);
        exempt.ceiling(limit / 4);
        waiting.ceiling(limit / 8);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only under the lock.
    synchronized void countOverdraft(Queue queue, int change) {
        queue.overdrafts += change;
        serve();
    }

    /** Grants what can be granted. It looks again after saying what it waits for, so that no release is missed. */
    synchronized void serve() {
        do {
            long mostInUse = NOBODY_WAITS;
            for (Queue queue : queues.values()) {
                mostInUse = Math.max(mostInUse, serve(queue));
            }
            if (!isOverdrawnByReplies()) {
                awaitingRepayment.forEach(Runnable::run);
                awaitingRepayment.clear();
            }
            serveAt = awaitingRepayment.isEmpty() ? mostInUse : limit / 2;
            setCeilings();
        } while (used.upperBound() <= serveAt);
    }

    /** Returns how much may be in use for the first claim that is left to fit. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only under the lock.
    private long serve(Queue queue) {
        long mostInUse = NOBODY_WAITS;
        for (Iterator<BudgetClaim> claims = queue.waiting.iterator(); claims.hasNext(); ) {
            BudgetClaim claim = claims.next();
            boolean fits = mostInUse == NOBODY_WAITS && used.tryAdd(claim.bytes, limit / 2);
            boolean mayOverdraw = queue.overdrafts < queue.maxOverdrafts;
            if (fits || (mayOverdraw && claim.urgent)) {
                if (!fits) {
                    queue.overdrafts++;
                    used.add(claim.bytes);
                }
                claims.remove();
                grants.incrementAndGet();
                claim.grant(!fits);
            } else if (mostInUse == NOBODY_WAITS) {
                mostInUse = limit / 2 - claim.bytes;
            } else if (!mayOverdraw) {
                break;
            }
        }
        queue.hasWaiters = !queue.waiting.isEmpty();
        return mostInUse;
    }
}
