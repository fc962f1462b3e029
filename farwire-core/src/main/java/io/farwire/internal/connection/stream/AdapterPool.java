package io.farwire.internal.connection.stream;

import io.farwire.Buffer;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.spi.BufferPool;
import io.farwire.spi.SocketStream;
import org.jspecify.annotations.Nullable;

/** A pool as an adapter sees it. */
public record AdapterPool(MemoryPool pool) implements BufferPool {
    public static MemoryPool of(BufferPool given) {
        if (given instanceof AdapterPool own) {
            return own.pool;
        }
        throw new IllegalArgumentException("A pool must come from Adapters.newPool().");
    }

    @Override
    public @Nullable Buffer takeIfSpare(int bytes) {
        Memory block = pool.takeIfSpare(bytes);
        return block == null ? null : BufferHandle.untracked(block, block.offset(), bytes);
    }

    @Override
    public SocketStream newStream(Runnable onChange) {
        return new StreamEngine(pool, onChange);
    }
}
