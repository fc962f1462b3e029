package io.farwire.netty;

import io.farwire.internal.connection.stream.StreamEngine;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.concurrent.ForkJoinPool;

/**
 * Allocates direct buffers of 16 KiB or more in memory that an RDMA card can read, and all others from Netty's default
 * allocator. Such a buffer is written without a copy if the write holds its only reference. While Farwire's
 * memory budget is short, the large ones come from Netty's allocator too, within the JVM's limit on direct memory.
 *
 * <p>Any thread may use it. Its buffers suit any channel, and stay valid after every event loop has shut down.
 */
public final class FarwireAllocator extends AbstractByteBufAllocator {
    /** The allocator, for {@link io.netty.channel.ChannelOption#ALLOCATOR}. */
    public static final FarwireAllocator INSTANCE = new FarwireAllocator();

    /** Serves every factory's node, and like Netty's own pools lasts as long as the process. */
    final MemoryPool pool = new MemoryPool(AllSettings.POOL_IDLE.defaultValue(), ForkJoinPool.commonPool());

    private FarwireAllocator() {
        super(true);
    }

    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
        return ByteBufAllocator.DEFAULT.heapBuffer(initialCapacity, maxCapacity);
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
        Memory block = initialCapacity < StreamEngine.LARGE_BYTES ? null : pool.takeIfSpare(initialCapacity);
        if (block == null) {
            return ByteBufAllocator.DEFAULT.directBuffer(initialCapacity, maxCapacity);
        }

        return toLeakAwareBuffer(new RegisteredByteBuf(block, block.offset(), initialCapacity, maxCapacity).clear());
    }

    /** A buffer on bytes that have arrived, with a reference of its own to their memory. */
    static ByteBuf wrap(Memory memory, long offset, int length) {
        ByteBuf buffer = new RegisteredByteBuf(memory, offset, length, Integer.MAX_VALUE);
        memory.retain();
        return toLeakAwareBuffer(buffer);
    }

    @Override
    public boolean isDirectBufferPooled() {
        return true;
    }
}
