package io.farwire.internal.runtime.memory;

import io.farwire.Buffer;
import io.farwire.internal.runtime.concurrent.ShardedCounter;
import io.farwire.internal.runtime.log.FailureLog;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All of a node's native memory. Blocks are recycled with their registrations, so a warm pool neither allocates nor
 * locks. A block of 4 KiB or more is page-aligned. Any thread may use it.
 */
public final class MemoryPool implements AutoCloseable {
    private static final FailureLog IN_USE =
            FailureLog.warning("Memory was released while an I/O call or the card still had it, and stays allocated.");

    public static final int PAGE_BYTES = 4096;

    private static final int SMALLEST_SHIFT = 8;
    /** From here on there is a size halfway between powers of two, still a whole number of pages. */
    private static final int HALF_STEP_SHIFT = 14;

    private static final int LARGEST_SHIFT = 27;

    /** A class that no size leads to. */
    private static final int LOCKED_PAGES = 0;

    /** A block is freed when it has been idle for between one and two of these. */
    private static final long SWEEP_NANOS = 15_000_000_000L;

    private final SizeClass[] classes = new SizeClass[2 * LARGEST_SHIFT + 1];
    private final Set<Slab> slabs = new LinkedHashSet<>();
    private final BitSet usedIds = new BitSet();
    private final ShardedCounter idleBytes;
    private final AtomicLong allocatedBytes = new AtomicLong();
    private final MemoryBudget budget = new MemoryBudget(DefaultBudget.BYTES);
    private final LeakDetector leaks = new LeakDetector(budget);
    private final long idleLimit;
    private final Executor workers;
    private final Supplier<Arena> arenas;
    private final Runnable beforeTake;
    private final SpareMemory spare = new SpareMemory();

    /** One trim at a time, or a second would find nothing to free while the first is still freeing it. */
    private final Object trimming = new Object();

    /** The number of sweeps so far, by which a block's idle time is counted. */
    volatile int sweeps;

    private long sweptAt;
    private volatile boolean closed;

    /** @param workers frees memory, which is too slow for a loop */
    @SuppressWarnings("MustBeClosedChecker") // Each slab owns its arena.
    public MemoryPool(long idleLimit, Executor workers) {
        this(idleLimit, workers, Arena::ofShared, () -> {});
    }

    /**
     * @param arenas makes the arena of each slab, which any thread must be able to use and to close
     * @param beforeTake lets a simulation fail any {@link #take}, as if the pool had to grow for it
     */
    public MemoryPool(long idleLimit, Executor workers, Supplier<Arena> arenas, Runnable beforeTake) {
        this.beforeTake = beforeTake;
        this.arenas = arenas;
        this.idleLimit = idleLimit;
        this.idleBytes = new ShardedCounter(idleLimit);
        this.workers = workers;
        FreeLists free = new FreeLists(classes.length);
        Arrays.setAll(classes, i -> new SizeClass(this, free.of(i), i == LOCKED_PAGES ? PAGE_BYTES : bytesOfClass(i)));
    }

    /** From now on a freed slab keeps its arena, if {@code discard} can drop its pages. */
    public void discardPagesWith(Predicate<MemorySegment> discard) {
        spare.discardWith(discard);
    }

    public MemoryBudget budget() {
        return budget;
    }

    public LeakDetector leaks() {
        return leaks;
    }

    /**
     * Takes at least {@code bytes}, with whatever they held before. They count against the budget, which does not
     * refuse them; see {@link BudgetClaim}.
     *
     * @throws OutOfMemoryError if the system has no more
     */
    public Memory take(long bytes) {
        budget.charge(blockBytes(bytes));
        return takeCharged(bytes);
    }

    /** As {@link #take}, but returns null if the block would leave the budget short. */
    public @Nullable Memory takeIfSpare(long bytes) {
        return budget.tryCharge(blockBytes(bytes)) ? takeCharged(bytes) : null;
    }

    /** As {@link #take}, for a caller that has charged the block to the budget. */
    Memory takeCharged(long bytes) {
        return takeCharged(bytes, bytes > 1 << LARGEST_SHIFT ? null : classes[classOf(bytes)]);
    }

    private Memory takeCharged(long bytes, @Nullable SizeClass from) {
        try {
            beforeTake.run();
            return from == null ? takeUnpooled(bytes) : from.take();
        } catch (RuntimeException | Error failure) {
            budget.credit(blockBytes(bytes));
            throw failure;
        }
    }

    private Memory takeUnpooled(long bytes) {
        return new Memory(allocate(bytes, true), 0, bytes) {
            @Override
            protected void recycle() {
                freeLater(slab(), bytes);
            }
        };
    }

    /** The size of the block that holds so many bytes. */
    static long blockBytes(long bytes) {
        return bytes > 1 << LARGEST_SHIFT ? bytes : bytesOfClass(classOf(bytes));
    }

    private static int classOf(long bytes) {
        int shift = 32 - Integer.numberOfLeadingZeros(Math.max((int) bytes, 1 << SMALLEST_SHIFT) - 1);
        boolean halfStep = shift > HALF_STEP_SHIFT && bytes <= 3L << (shift - 2);
        return halfStep ? 2 * shift - 1 : 2 * shift;
    }

    private static int bytesOfClass(int index) {
        return ((2 + index % 2) << (index / 2)) / 2;
    }

    /** As {@link io.farwire.Node#buffer}. */
    public Buffer buffer(long size) {
        if (size < 0) {
            throw new IllegalArgumentException("A buffer cannot have " + size + " bytes.");
        }
        Memory block = takeZeroed(size);
        return new BufferHandle(block, block.offset(), size, true);
    }

    /** Takes memory that a peer will be able to see, with no trace of another's data. */
    public Memory takeZeroed(long bytes) {
        return zeroed(take(bytes), bytes);
    }

    private static Memory zeroed(Memory memory, long bytes) {
        memory.base().asSlice(memory.offset(), bytes).fill((byte) 0);
        return memory;
    }

    /** As {@link #takeZeroed}, for a block that stays locked. Such pages have slabs to themselves, since a slab is locked whole. */
    public Memory takeToLock(long bytes) {
        if (bytes > PAGE_BYTES) {
            return takeZeroed(bytes);
        }
        budget.charge(PAGE_BYTES);
        return zeroed(takeCharged(PAGE_BYTES, classes[LOCKED_PAGES]), PAGE_BYTES);
    }

    /** As {@link #takeZeroed}, for a block that is a whole slab, however few bytes are asked for. All of it is zeroed. */
    public Memory takeSlab(long bytes) {
        return takeZeroed(blockBytes(Math.max(bytes, SizeClass.LARGEST_SHARING_BYTES + 1)));
    }

    /** A zeroed slab of the caller's own, to {@link #free}. */
    public Slab allocate(long bytes) {
        return allocate(bytes, false);
    }

    Slab allocate(long bytes, boolean holdsBlocks) {
        SpareMemory.Allocation used = holdsBlocks ? spare.take(bytes) : null;
        Arena arena = used != null ? used.arena() : arenas.get();
        try {
            return enrol(used != null ? used.segment() : arena.allocate(bytes, PAGE_BYTES), arena, holdsBlocks);
        } catch (RuntimeException | OutOfMemoryError failure) {
            arena.close();
            throw failure;
        }
    }

    /** A slab on the application's memory. Freeing it only ends its registrations. */
    public Slab borrow(MemorySegment segment) {
        return enrol(segment, null, false);
    }

    /** A slab on memory that the caller frees, and that no card registers. */
    public Slab wrap(MemorySegment segment) {
        return new Slab(this, Slab.LENT, segment, null, false);
    }

    private synchronized Slab enrol(MemorySegment segment, @Nullable Arena arena, boolean holdsBlocks) {
        if (closed) {
            throw new IllegalStateException("The node is closed.");
        }
        Slab slab = new Slab(this, usedIds.nextClearBit(0), segment, arena, holdsBlocks);
        usedIds.set(slab.id());
        slabs.add(slab);
        allocatedBytes.addAndGet(ownBytes(slab));
        return slab;
    }

    /** Deregisters and frees. It does nothing the second time. */
    public void free(Slab slab) {
        synchronized (this) {
            if (!slabs.remove(slab)) {
                return;
            }
        }
        try {
            SpareMemory.Allocation memory = slab.free();
            if (memory != null && !(isReusable(slab) && spare.tryKeep(memory, budget.limit()))) {
                memory.arena().close();
            }
        } catch (RuntimeException inUse) {
            IN_USE.report(inUse);
            return;
        }
        allocatedBytes.addAndGet(-ownBytes(slab));
        synchronized (this) {
            usedIds.clear(slab.id());
        }
    }

    /** A region's segment has to throw once it is released, and a huge block's size seldom comes again. */
    private boolean isReusable(Slab slab) {
        return slab.holdsBlocks() && slab.segment().byteSize() <= 1 << LARGEST_SHIFT && !closed;
    }

    private static long ownBytes(Slab slab) {
        return slab.isBorrowed() ? 0 : slab.segment().byteSize();
    }

    /** The block counts against the budget until it is really gone. */
    void freeLater(Slab slab, long chargedBytes) {
        workers.execute(() -> {
            try {
                free(slab);
            } finally {
                budget.credit(chargedBytes);
            }
        });
    }

    boolean mayKeepIdle(long bytes) {
        return idleBytes.tryAdd(bytes, Math.min(idleLimit, budget.limit() / 2));
    }

    void idleAgain(long bytes) {
        idleBytes.add(bytes);
    }

    void noLongerIdle(long bytes) {
        idleBytes.subtract(bytes);
    }

    /** Frees the large blocks that are idle, and with them the locked memory that they hold. */
    public void trim() {
        trim(SizeClass.IN_USE, SizeClass::hasOwnSlabs);
    }

    private void trim(int sweep, Predicate<SizeClass> which) {
        synchronized (trimming) {
            Arrays.stream(classes).filter(which).forEach(sizeClass -> sizeClass.trim(sweep));
        }
    }

    /** Has a worker free the blocks that have long been idle, if it is time to look. The caller calls it often. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only under the lock.
    public synchronized void sweepIfDue(long now) {
        if (sweeps == 0 || now - sweptAt >= SWEEP_NANOS) {
            sweptAt = now;
            int before = sweeps++;
            if (Arrays.stream(classes)
                    .anyMatch(sizeClass -> isSwept(sizeClass) && sizeClass.mayHaveSlabIdleBefore(before))) {
                workers.execute(() -> trim(before, this::isSwept));
            }
        }
    }

    /** Small slabs are many, and not worth closing an arena for each. */
    private boolean isSwept(SizeClass sizeClass) {
        return sizeClass.hasOwnSlabs() || spare.works();
    }

    /** A slab's id and registrations mean something only to its own node. */
    @SuppressWarnings("ReferenceEquality")
    public boolean owns(Slab slab) {
        return slab.pool == this;
    }

    /** The blocks that have been taken and not released. It is exact only while no other thread uses the pool. */
    public int blocksInUse() {
        return Arrays.stream(classes).mapToInt(SizeClass::inUse).sum();
    }

    public long allocatedBytes() {
        return allocatedBytes.get();
    }

    /** The addresses of freed slabs that are kept for reuse. They have no pages, but malloc counts them. */
    public long spareBytes() {
        return spare.bytes();
    }

    /** Frees everything. A segment that is still held then throws when it is used. */
    @Override
    public void close() {
        List<Slab> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(slabs);
        }
        all.forEach(this::free);
        for (SpareMemory.Allocation memory : spare.close()) {
            try {
                memory.arena().close();
            } catch (IllegalStateException inUse) {
                IN_USE.report(inUse);
            }
        }
    }
}
