package io.farwire.netty;

import io.farwire.Buffer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.netty.util.internal.CleanableDirectBuffer;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A buffer that holds one reference to Farwire's pooled memory. */
final class RegisteredByteBuf extends UnpooledDirectByteBuf {
    /** Null once the buffer has grown past what the budget had to spare, and so moved to Netty's memory. */
    private @Nullable Buffer memory;

    /** Takes over the memory, and starts full. */
    RegisteredByteBuf(Buffer memory, int maxCapacity) {
        super(FarwireAllocator.INSTANCE, memory.segment().asByteBuffer(), maxCapacity);
        this.memory = memory;
    }

    /**
     * The memory behind a buffer, if releasing the buffer leaves nobody who could change it. A write's promise frees
     * the other holders to do so, and completes before the card has read the bytes.
     */
    static @Nullable Buffer soleMemoryOf(ByteBuf buffer) {
        ByteBuf root = buffer;
        while (root.unwrap() != null) {
            root = root.unwrap();
        }
        if (!(root instanceof RegisteredByteBuf registered) || root.refCnt() != 1) {
            return null;
        }
        // An unreleasable wrapper gives itself away by not counting.
        buffer.retain();
        boolean counts = root.refCnt() == 2;
        buffer.release();
        return counts ? registered.memory : null;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public ByteBuf capacity(int newCapacity) {
        Buffer before = memory;
        super.capacity(newCapacity);
        if (before != null && memory != before) {
            before.close();
        }
        return this;
    }

    @Override
    protected CleanableDirectBuffer allocateDirectBuffer(int capacity) {
        Buffer block = FarwireAllocator.INSTANCE.pool.takeIfSpare(capacity);
        if (block == null) {
            CleanableDirectBuffer nettys = super.allocateDirectBuffer(capacity);
            memory = null;
            return nettys;
        }
        memory = block;
        MemorySegment bytes = block.segment();
        return new View(bytes.asByteBuffer(), bytes.address());
    }

    @Override
    protected void deallocate() {
        super.deallocate();
        if (memory != null) {
            memory.close();
        }
    }

    private record View(ByteBuffer buffer, long memoryAddress) implements CleanableDirectBuffer {
        @Override
        public boolean hasMemoryAddress() {
            return true;
        }

        @Override
        public void clean() {
            // The owner releases the memory, as it does the first, which Netty never cleans.
        }
    }
}
