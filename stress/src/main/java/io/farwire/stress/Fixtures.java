package io.farwire.stress;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.Pollers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** Parts that a race needs, made cheaply enough to have new ones for every round. */
public final class Fixtures {
    private static final MemorySegment MEMORY = Arena.global().allocate(1 << 20, MemoryPool.PAGE_BYTES);

    /** Nothing polls it. Waiters only ask it whether it has a thread of its own. */
    public static final EventLoop LOOP =
            new EventLoop(Pollers.open(false), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);

    static {
        LOOP.giveOwnThread();
    }

    private Fixtures() {}

    /** Every slab lies on the same memory, so only the bookkeeping means anything. */
    public static MemoryPool pool() {
        Arena shared = new Arena() {
            @Override
            public MemorySegment allocate(long bytes, long alignment) {
                return MEMORY.asSlice(0, bytes);
            }

            @Override
            public MemorySegment.Scope scope() {
                return MEMORY.scope();
            }

            @Override
            public void close() {}
        };
        return new MemoryPool(Long.MAX_VALUE, Runnable::run, () -> shared, () -> {});
    }
}
