package io.farwire.internal.connection.rma;

import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.GuardedFuture;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Slab;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A node's regions, and the ranges of them that are announced to every peer. Any thread may use it. */
public final class Regions {
    private final MemoryPool pool;
    private final Executor workers;
    private final RandomGenerator random;
    private final Duration revokeTimeout;
    private final BooleanSupplier mayBlock;
    private final Map<Long, Announcement> announced = new ConcurrentHashMap<>();

    /** @param mayBlock whether the calling thread may wait for the node's loops */
    public Regions(
            MemoryPool pool,
            Executor workers,
            RandomGenerator random,
            Duration revokeTimeout,
            BooleanSupplier mayBlock) {
        this.pool = pool;
        this.workers = workers;
        this.random = random;
        this.revokeTimeout = revokeTimeout;
        this.mayBlock = mayBlock;
    }

    public Region allocate(long size) {
        if (size <= 0) {
            throw new IllegalArgumentException("A region needs at least one byte, not " + size + ".");
        }
        return new LocalRegion(this, pool.allocate(size));
    }

    public Region borrow(MemorySegment memory) {
        if (memory.byteSize() == 0) {
            throw new IllegalArgumentException("A region needs at least one byte.");
        }
        Memory.checkLendable(memory);
        return new LocalRegion(this, pool.borrow(memory));
    }

    /** Frees a region's memory on a worker, since that can be slow. */
    void free(Slab slab, Runnable then) {
        workers.execute(() -> {
            pool.free(slab);
            then.run();
        });
    }

    synchronized Grant announce(long id, RegionRange range) {
        if (announced.containsKey(id)) {
            throw alreadyAnnounced(id);
        }
        Announcement announcement = new Announcement(this, id, range, random.nextLong());
        range.region().join(announcement);
        announced.put(id, announcement);
        return announcement;
    }

    synchronized void retract(long id, Announcement announcement) {
        announced.remove(id, announcement);
    }

    @Nullable
    Announcement find(long id) {
        return announced.get(id);
    }

    static IllegalArgumentException alreadyAnnounced(long id) {
        return new IllegalArgumentException(
                "Id " + id + " is already announced. Revoke that grant, or use another id.");
    }

    static CompletableFuture<Void> revokeAll(List<? extends Grant> grants) {
        return CompletableFuture.allOf(grants.stream().map(Grant::revoke).toArray(CompletableFuture<?>[]::new));
    }

    /**
     * The application's view of {@code ended}. No loop's thread may wait for it while the thing is in use, since any loop
     * could be the user.
     *
     * @param revoked completes when no peer can reach the memory, and nothing ends the result before that
     */
    CompletableFuture<Void> endOfUse(
            CompletableFuture<Void> revoked, CompletableFuture<Void> ended, BooleanSupplier inUse) {
        BooleanSupplier needsCaller = () -> inUse.getAsBoolean() && !mayBlock.getAsBoolean();
        GuardedFuture<Void> view =
                new GuardedFuture<>(AccessGuard.heldUntil(revoked), revokeTimeout, needsCaller, mayBlock);
        var _ = ended.thenAccept(view::completeWhenIdle);
        return view;
    }

    /** Waits for a revocation, which has a deadline of its own, unless that would stop a loop. */
    void await(CompletableFuture<Void> revocation) {
        if (mayBlock.getAsBoolean()) {
            Failures.awaitQuietly(revocation, Deadlines.FOREVER_NANOS);
        }
    }
}
