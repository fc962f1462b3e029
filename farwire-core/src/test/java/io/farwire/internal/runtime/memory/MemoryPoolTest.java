package io.farwire.internal.runtime.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.os.ResidentPages;
import io.farwire.internal.transport.LinkFixture;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryPoolTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final MemoryPool pool = new MemoryPool(4 * MIB, Runnable::run);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void blocksInUseAreLargeEnoughAlignedAndNeverOverlap(int seed) {
        Random random = new Random(seed);
        List<Memory> held = new ArrayList<>();
        TreeMap<Long, Long> ranges = new TreeMap<>();
        for (int step = 0; step < 5000; step++) {
            if (held.size() > random.nextInt(100)) {
                Memory memory = held.remove(random.nextInt(held.size()));
                ranges.remove(address(memory));
                memory.release();
                continue;
            }
            int bytes = ((2 + random.nextInt(2)) << random.nextInt(18)) + random.nextInt(3) - 1;
            Memory memory = pool.take(bytes);
            long start = address(memory);
            Map.Entry<Long, Long> below = ranges.lowerEntry(start + memory.capacity());
            assertThat(below == null ? 0 : below.getValue()).isLessThanOrEqualTo(start);
            assertThat(memory.capacity()).isBetween((long) bytes, Math.max(256, 2L * bytes));
            assertThat(memory.offset() + memory.capacity())
                    .isLessThanOrEqualTo(memory.base().byteSize());
            assertThat(start % Math.min(memory.capacity(), MemoryPool.PAGE_BYTES))
                    .isZero();
            ranges.put(start, start + memory.capacity());
            held.add(memory);
        }
    }

    private static long address(Memory memory) {
        return memory.base().address() + memory.offset();
    }

    @Test
    void noBlockIsGivenToTwoThreadsAtOnce() throws Exception {
        LinkFixture.Work churn = () -> {
            long self = Thread.currentThread().threadId();
            Memory[] held = new Memory[3];
            for (int i = 0; i < 100_000; i++) {
                Memory old = held[i % held.length];
                if (old != null) {
                    assertThat(old.base().get(JAVA_LONG_UNALIGNED, old.offset()))
                            .isEqualTo(self);
                    old.release();
                }
                Memory fresh = pool.take(i % 2 == 0 ? 100 : 40_000);
                fresh.base().set(JAVA_LONG_UNALIGNED, fresh.offset(), self);
                held[i % held.length] = fresh;
                if (i % 5000 == 0) {
                    pool.trim();
                }
            }
        };
        LinkFixture.inParallel(churn, churn, churn, churn);
    }

    private Memory takeOnLoop(int number, int bytes) throws Exception {
        FutureTask<Memory> take = new FutureTask<>(() -> pool.take(bytes));
        Threads.loop(number, take).start();
        return take.get();
    }

    @Test
    void aLoopGetsItsOwnBlocksBackAndAnothersBeforeThePoolGrows() throws Exception {
        Memory first = takeOnLoop(0, MIB);
        Memory second = takeOnLoop(1, MIB);
        first.release();
        second.release();

        assertThat(takeOnLoop(0, MIB)).isSameAs(first);
        assertThat(takeOnLoop(0, MIB)).isSameAs(second);
        assertThat(pool.allocatedBytes()).isEqualTo(2 * MIB);
    }

    @Test
    void whatLiesInOtherThreadsShardsIsNotInUseAndKeepsNoClaimWaiting() throws Exception {
        pool.budget().limit(2 * MIB);
        Memory small = takeOnLoop(0, 100);
        takeOnLoop(1, 100).release();
        assertThat(pool.budget().total()).isEqualTo(small.capacity());
        assertThat(pool.blocksInUse()).isOne();
        BudgetClaim claim = new BudgetClaim(pool, MemoryBudget.Use.INCOMING_MESSAGES, () -> {});
        assertThat(claim.take(MIB, false)).isNull();

        small.release();

        assertThat(claim.isGranted()).isTrue();
    }

    @Test
    void idleLargeBlocksAreKeptUpToTheLimitAndTrimFreesThem() {
        List<Memory> blocks = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < 10; i++) {
                blocks.add(pool.take(MIB));
            }
            blocks.forEach(Memory::release);
            blocks.clear();
            assertThat(pool.allocatedBytes()).isEqualTo(4 * MIB);
            pool.trim();
            assertThat(pool.allocatedBytes()).isZero();
        }
    }

    @Test
    void aBlockIsRecycledByItsLastReleaseOnly() {
        Memory memory = pool.take(MIB);
        memory.retain();
        memory.release();
        assertThat(pool.take(MIB)).isNotSameAs(memory);
        memory.release();
        assertThatIllegalStateException().isThrownBy(memory::retain);
        assertThatIllegalStateException().isThrownBy(memory::release);
        assertThat(pool.take(MIB)).isSameAs(memory);
    }

    @Test
    void zeroedMemoryShowsNothingOfItsLastUser() {
        Memory used = pool.take(300);
        used.base().asSlice(used.offset(), 300).fill((byte) 7);
        used.release();
        assertThat(pool.takeZeroed(300)).isSameAs(used);
        assertThat(used.base().asSlice(used.offset(), 300).toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aSlabIsUnpinnedOnceWhileItsMemoryIsStillThere() {
        Slab slab = pool.allocate(100);
        List<Boolean> aliveAtUnpin = new ArrayList<>();
        slab.attach(() -> aliveAtUnpin.add(slab.segment().scope().isAlive()));
        pool.free(slab);
        pool.free(slab);
        assertThat(aliveAtUnpin).containsExactly(true);
        assertThat(slab.attach(() -> {})).isFalse();
        assertThat(pool.allocate(100).id()).isEqualTo(slab.id());
    }

    @Test
    void closingFreesAllButMemoryThatTheCardWillNotLetGo() {
        Slab stuck = pool.allocate(100);
        stuck.attach(() -> {
            throw new UnsupportedOperationException("Thrown on purpose.");
        });
        Memory held = pool.take(100);
        pool.close();
        assertThat(pool.allocatedBytes()).isEqualTo(100);
        assertThat(stuck.segment().scope().isAlive()).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> held.base().get(JAVA_BYTE, 0));
        assertThatIllegalStateException().isThrownBy(() -> pool.allocate(1));
    }

    @Test
    void blocksThatStayIdleAreFreedAndThoseInUseAreNot() {
        pool.discardPagesWith(_ -> true);
        long sweep = Duration.ofSeconds(15).toNanos();
        List<Memory> burst =
                Stream.of(100, 4096, 4096, MIB, MIB, MIB).map(pool::take).toList();
        Memory held = pool.take(100);
        burst.forEach(Memory::release);

        for (int sweeps = 0; sweeps < 3; sweeps++) {
            pool.take(MIB).release();
            pool.sweepIfDue(sweeps * sweep);
        }

        assertThat(pool.allocatedBytes()).isEqualTo(MIB + held.base().byteSize());
        assertThat(pool.blocksInUse()).isOne();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFreedSlabLosesItsPagesAndKeepsItsArenaUntilThePoolCloses() {
        MemorySegment first;
        try (MemoryPool sparing = new MemoryPool(0, Runnable::run)) {
            sparing.discardPagesWith(ResidentPages::discard);
            Memory block = sparing.take(MIB);
            first = block.base().fill((byte) 1);

            block.release();

            assertThat(sparing.allocatedBytes()).isZero();
            assertThat(first.get(JAVA_BYTE, MIB / 2)).isZero();
            Memory next = sparing.take(MIB);
            assertThat(next.base().address()).isEqualTo(first.address());
            next.release();
        }
        assertThat(first.scope().isAlive()).isFalse();
    }
}
