package io.farwire.internal.runtime.concurrent;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * A count of bytes that many threads raise and lower, and compare with a limit. Any thread may use it.
 *
 * <p>Each {@linkplain Shards shard} has a <i>stock</i>: bytes that the shared count includes, but nobody uses. A thread adds from
 * its stock and subtracts into it, and writes the shared count only when the stock runs out or overflows. Stocks exist only
 * while the shared count is within a <i>ceiling</i>, so above that the count is exact.
 */
public final class ShardedCounter {
    private static final long MOST_STOCK = 4 << 20;

    private final AtomicLong shared = new AtomicLong();
    private final AtomicLongArray stocks = new AtomicLongArray(slot(Shards.COUNT));
    private volatile long ceiling;

    public ShardedCounter(long ceiling) {
        this.ceiling = ceiling;
    }

    private static int slot(int shard) {
        return (shard + 1) * Shards.PADDING_LONGS;
    }

    /** Zero makes the count exact at any value. One thread at a time may call this. */
    public void ceiling(long bytes) {
        if (ceiling != bytes) {
            ceiling = bytes;
            returnStocks();
        }
    }

    /** The count with the stocks, which is cheap to read. Any call that changes the counter may lower it. */
    public long upperBound() {
        return shared.get();
    }

    /** The count itself, from every shard. It can be off by a stock for each thread that is changing it. */
    public long sum() {
        long sum = shared.get();
        for (int shard = 0; shard < Shards.COUNT; shard++) {
            sum -= stocks.get(slot(shard));
        }
        return sum;
    }

    public boolean isAtMost(long bytes) {
        return upperBound() <= bytes || sum() <= bytes;
    }

    /** Returns the {@link #upperBound} that this leads to. */
    public long add(long bytes) {
        return takeFromStock(bytes) ? shared.get() : afterRaising(shared.getAndAdd(bytes), bytes, Long.MAX_VALUE);
    }

    /** Adds, unless the count would then be above {@code limit}. */
    public boolean tryAdd(long bytes, long limit) {
        return (shared.get() <= limit && takeFromStock(bytes))
                || tryRaise(bytes, limit)
                || (returnStocks() > 0 && tryRaise(bytes, limit));
    }

    public void subtract(long bytes) {
        long most = mostStock();
        if (bytes > most || shared.get() > ceiling) {
            shared.addAndGet(-bytes);
            return;
        }
        int slot = slot(Shards.current());
        // It looks again after stocking, since a thread that passed or lowered the ceiling meanwhile may have missed
        // this.
        if (stocks.addAndGet(slot, bytes) > most || shared.get() > ceiling) {
            returnStock(slot);
        }
    }

    /** It does not depend on the machine, so that a simulation runs alike on all. */
    private long mostStock() {
        return Math.min(MOST_STOCK, ceiling / Shards.MOST);
    }

    private boolean takeFromStock(long bytes) {
        int slot = slot(Shards.current());
        for (long stock = stocks.get(slot); stock >= bytes; stock = stocks.get(slot)) {
            if (stocks.compareAndSet(slot, stock, stock - bytes)) {
                return true;
            }
        }
        return false;
    }

    private boolean tryRaise(long bytes, long limit) {
        for (long seen = shared.get(); seen + bytes <= limit; seen = shared.get()) {
            if (shared.compareAndSet(seen, seen + bytes)) {
                afterRaising(seen, bytes, limit);
                return true;
            }
        }
        return false;
    }

    /** Refills the caller's stock if there is room, or takes all stocks back if it has passed the ceiling. */
    private long afterRaising(long before, long bytes, long limit) {
        long now = before + bytes;
        long top = ceiling;
        if (now > top) {
            return before <= top ? now - returnStocks() : now;
        }
        long refill = mostStock() / 2;
        if (bytes <= refill && now + refill <= Math.min(top, limit) && shared.compareAndSet(now, now + refill)) {
            subtract(refill);
        }
        return now;
    }

    private long returnStocks() {
        long returned = 0;
        for (int shard = 0; shard < Shards.COUNT; shard++) {
            returned += returnStock(slot(shard));
        }
        return returned;
    }

    private long returnStock(int slot) {
        long stock = stocks.get(slot) == 0 ? 0 : stocks.getAndSet(slot, 0);
        if (stock != 0) {
            shared.addAndGet(-stock);
        }
        return stock;
    }
}
