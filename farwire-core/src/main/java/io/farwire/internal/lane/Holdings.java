package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Line;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Segments;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/** The received bytes that the application holds on one connection. Past a limit, delivery waits. */
public final class Holdings {
    /** The least that a message costs, so that their number is bounded too. */
    private static final long MIN_CHARGE = 256;

    private static final AtomicLongFieldUpdater<Holdings> BYTES =
            AtomicLongFieldUpdater.newUpdater(Holdings.class, "bytes");

    private final Line line;
    private final long limit;
    private final AtomicInteger count = new AtomicInteger();
    private volatile long bytes;

    public Holdings(Line line) {
        this.line = line;
        this.limit = line.config.get(Keys.MAX_RETAINED);
    }

    /** One message, however large and however long it is held, never blocks the others. */
    public boolean isOverLimit() {
        return bytes > limit && count.get() > 1;
    }

    public long bytes() {
        return bytes;
    }

    /** Copies a payload into memory that is charged here. */
    Memory holdCopy(MemorySegment base, long offset, long length) {
        Memory copy = line.pool.take(length);
        Segments.copy(base, offset, copy.base(), copy.offset(), length);
        line.counters.add(Metric.BYTES_COPIED, length);
        return hold(copy, copy.offset(), length, null);
    }

    /** Takes over a count on {@code memory}, and charges the range until the result's last count is gone. */
    Memory hold(Memory memory, long offset, long length, @Nullable Runnable onRelease) {
        long charge = Math.max(length, MIN_CHARGE);
        BYTES.addAndGet(this, charge);
        count.incrementAndGet();
        return new Memory(memory.slab(), offset, length) {
            @Override
            protected void recycle() {
                memory.release();
                if (onRelease != null) {
                    onRelease.run();
                }
                count.decrementAndGet();
                if (BYTES.getAndAdd(Holdings.this, -charge) > limit) {
                    line.wake();
                }
            }
        };
    }
}
