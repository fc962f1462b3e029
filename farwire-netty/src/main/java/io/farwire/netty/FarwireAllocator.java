package io.farwire.netty;

import io.farwire.Buffer;
import io.farwire.spi.Adapters;
import io.farwire.spi.BufferPool;
import io.farwire.spi.SocketStream;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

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
    final BufferPool pool = Adapters.newPool();

    private FarwireAllocator() {
        super(true);
    }

    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
        return ByteBufAllocator.DEFAULT.heapBuffer(initialCapacity, maxCapacity);
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
        Buffer block = initialCapacity < SocketStream.LARGE_BYTES ? null : pool.takeIfSpare(initialCapacity);
        if (block == null) {
            return ByteBufAllocator.DEFAULT.directBuffer(initialCapacity, maxCapacity);
        }

        return toLeakAwareBuffer(new RegisteredByteBuf(block, maxCapacity).clear());
    }

    /** Takes over bytes that have arrived. */
    static ByteBuf wrap(Buffer arrived) {
        try {
            return toLeakAwareBuffer(new RegisteredByteBuf(arrived, Integer.MAX_VALUE));
        } catch (OutOfMemoryError thrown) {
            arrived.close();
            throw thrown;
        }
    }

    @Override
    public boolean isDirectBufferPooled() {
        return true;
    }
}
