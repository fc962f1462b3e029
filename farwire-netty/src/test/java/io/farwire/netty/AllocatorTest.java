package io.farwire.netty;

import static io.farwire.netty.ChannelTest.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.connection.stream.AdapterPool;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Leaks.class)
class AllocatorTest {
    private static final int LARGE = 20_000;

    @Test
    void aBufferGrowsAndShrinksWithItsBytesAndGivesItsMemoryBack() {
        growAndShrink();
        long warm = AdapterPool.of(FarwireAllocator.INSTANCE.pool).allocatedBytes();
        for (int i = 0; i < 20; i++) {
            growAndShrink();
        }
        assertThat(AdapterPool.of(FarwireAllocator.INSTANCE.pool).allocatedBytes())
                .isLessThanOrEqualTo(warm);
    }

    private static void growAndShrink() {
        ByteBuf buffer = FarwireAllocator.INSTANCE.directBuffer(LARGE);
        assertThat(buffer.readableBytes()).isZero();
        buffer.writeBytes(bytes(LARGE)).writeZero(1 << 20).writeZero(2 << 20).capacity(LARGE);
        assertThat(ByteBufUtil.getBytes(buffer)).isEqualTo(bytes(LARGE));
        assertThat(RegisteredByteBuf.soleMemoryOf(buffer)).isNotNull();
        buffer.release();
    }

    @Test
    void pastTheBudgetBuffersComeFromNettyAndKeepTheirBytes() {
        MemoryBudget budget = AdapterPool.of(FarwireAllocator.INSTANCE.pool).budget();
        long usual = budget.limit();
        ByteBuf within = FarwireAllocator.INSTANCE.directBuffer(1 << 20).writeLong(7);
        budget.limit(1 << 20);
        try {
            ByteBuf beyond = FarwireAllocator.INSTANCE.directBuffer(1 << 20);
            assertThat(RegisteredByteBuf.soleMemoryOf(within)).isNotNull();
            assertThat(RegisteredByteBuf.soleMemoryOf(beyond)).isNull();
            beyond.release();

            assertThat(RegisteredByteBuf.soleMemoryOf(within.capacity(2 << 20))).isNull();
            assertThat(within.readLong()).isEqualTo(7);
        } finally {
            budget.limit(usual);
            within.release();
        }
    }

    @Test
    void onlyABufferThatNobodyElseHoldsIsLentToTheCard() {
        ByteBuf buffer = FarwireAllocator.INSTANCE.directBuffer(LARGE).writeZero(LARGE);
        assertThat(RegisteredByteBuf.soleMemoryOf(buffer.slice(1, 100))).isNotNull();
        assertThat(RegisteredByteBuf.soleMemoryOf(Unpooled.unreleasableBuffer(buffer)))
                .isNull();
        assertThat(RegisteredByteBuf.soleMemoryOf(buffer.retainedDuplicate())).isNull();
        assertThat(RegisteredByteBuf.soleMemoryOf(Unpooled.wrappedBuffer(bytes(LARGE))))
                .isNull();
        assertThat(buffer.release(2)).isTrue();
    }
}
