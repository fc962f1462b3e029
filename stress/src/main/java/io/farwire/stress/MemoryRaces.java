package io.farwire.stress;

import io.farwire.internal.runtime.memory.BudgetClaim;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZI_Result;

/** Blocks are taken and released by two threads at once. */
public final class MemoryRaces {
    private static final int BLOCK_BYTES = 64 * 1024;

    private MemoryRaces() {}

    /** The result: whether both threads ended up with one block, and how many are in use. */
    @JCStressTest
    @Outcome(id = "false, 2", expect = Expect.ACCEPTABLE)
    @State
    public static class FreeList {
        private final MemoryPool pool = Fixtures.pool();
        private final Memory[] blocks = {pool.take(BLOCK_BYTES), pool.take(BLOCK_BYTES)};

        @Actor
        public void first() {
            cycle(0);
        }

        @Actor
        public void second() {
            cycle(1);
        }

        private void cycle(int index) {
            for (int round = 0; round < 2; round++) {
                blocks[index].release();
                blocks[index] = pool.take(BLOCK_BYTES);
            }
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r1 = blocks[0].equals(blocks[1]);
            result.r2 = pool.blocksInUse();
        }
    }

    /** A claim joins the queue as the block that it waits for is released. The result: whether it was served. */
    @JCStressTest
    @Outcome(id = "true, 1", expect = Expect.ACCEPTABLE)
    @State
    public static class Release {
        private final MemoryPool pool = Fixtures.pool();
        private final Memory held = pool.take(BLOCK_BYTES);
        private volatile boolean served;
        private final BudgetClaim claim =
                new BudgetClaim(pool, MemoryBudget.Use.INCOMING_MESSAGES, () -> served = true);

        public Release() {
            pool.budget().limit(2 * BLOCK_BYTES);
        }

        @Actor
        public void claimant() {
            if (claim.take(BLOCK_BYTES, false) != null) {
                served = true;
            }
        }

        @Actor
        public void holder() {
            held.release();
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r1 = served;
            result.r2 = (int) (pool.budget().total() / BLOCK_BYTES);
        }
    }

    /** As {@link Release}, with a release so small that it could stay in the holder's shard of the budget. */
    @JCStressTest
    @Outcome(id = "true, 1", expect = Expect.ACCEPTABLE)
    @State
    public static class SmallRelease {
        private static final int SMALL_BYTES = 256;

        private final MemoryPool pool = Fixtures.pool();
        private volatile boolean served;
        private final BudgetClaim claim =
                new BudgetClaim(pool, MemoryBudget.Use.INCOMING_MESSAGES, () -> served = true);

        public SmallRelease() {
            pool.budget().limit(2 * BLOCK_BYTES);
            // This charges the budget as a small block would, without a slab of 256 of them for each round.
            pool.budget().endExemption(SMALL_BYTES);
        }

        @Actor
        public void claimant() {
            if (claim.take(BLOCK_BYTES, false) != null) {
                served = true;
            }
        }

        @Actor
        public void holder() {
            pool.budget().exempt(SMALL_BYTES);
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r1 = served;
            result.r2 = (int) (pool.budget().total() / BLOCK_BYTES);
        }
    }

    /** A connection ends as its claim is granted. The result: whether anybody waits, and the blocks charged. */
    @JCStressTest
    @Outcome(id = "false, 0", expect = Expect.ACCEPTABLE)
    @State
    public static class Withdrawal {
        private final MemoryPool pool = Fixtures.pool();
        private final Memory held = pool.take(BLOCK_BYTES);
        private final BudgetClaim claim = new BudgetClaim(pool, MemoryBudget.Use.INCOMING_MESSAGES, () -> {});

        public Withdrawal() {
            pool.budget().limit(2 * BLOCK_BYTES);
            var _ = claim.take(BLOCK_BYTES, false);
        }

        @Actor
        public void claimant() {
            claim.close();
        }

        @Actor
        public void holder() {
            held.release();
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r1 = pool.budget().hasWaiters();
            result.r2 = (int) (pool.budget().total() / BLOCK_BYTES);
        }
    }
}
