package io.farwire.internal.connection.stream;

import io.farwire.Buffer;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that have arrived and are not yet read: a list of chunks, with no lock, between the loop and one reader.
 * Small messages are copied together into a chunk, and a large one is a chunk by itself.
 */
final class StreamInput {
    private static final class Chunk {
        @Nullable
        Memory memory;

        /** Whether more may be added, so that the memory has to stay while this is the last chunk. */
        boolean extensible;

        long taken;
        volatile long filled;
        volatile @Nullable Chunk next;

        Memory memory() {
            return Objects.requireNonNull(memory);
        }

        void free() {
            if (memory != null) {
                memory.release();
                memory = null;
            }
        }
    }

    private final MemoryPool pool;
    private volatile Chunk head = new Chunk();
    private Chunk tail = head;

    /** The chunks from here up to the head have been read, and the loop reuses them. */
    private Chunk spare = head;

    private volatile long added;
    private volatile long removed;

    StreamInput(MemoryPool pool) {
        this.pool = pool;
    }

    /** Any thread. */
    long size() {
        long gone = removed;
        return added - gone;
    }

    /** Any thread. */
    long removed() {
        return removed;
    }

    /** For the loop. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Each counter has one writer.
    void add(Payload message) {
        long length = message.length();
        if (length >= StreamEngine.LARGE_BYTES) {
            append(message.share(), false, length);
        } else {
            if (!tail.extensible || tail.memory().capacity() - tail.filled < length) {
                append(pool.take(Math.max(length, MemoryPool.PAGE_BYTES)), true, 0);
            }
            Memory memory = tail.memory();
            message.copyTo(0, memory.base(), memory.offset() + tail.filled, length);
            tail.filled += length;
        }
        added += length;
    }

    @SuppressWarnings("ReferenceEquality")
    private void append(Memory memory, boolean extensible, long filled) {
        Chunk chunk = spare == head ? new Chunk() : spare;
        if (chunk == spare) {
            spare = Objects.requireNonNull(chunk.next);
        }
        chunk.memory = memory;
        chunk.extensible = extensible;
        chunk.taken = 0;
        chunk.filled = filled;
        chunk.next = null;
        tail.next = chunk;
        tail = chunk;
    }

    /** For the reader. Copies as much as fits, and returns how much that was. */
    long copyTo(MemorySegment target) {
        long wanted = Math.min(target.byteSize(), size());
        for (long done = 0; done < wanted; ) {
            Chunk chunk = first();
            Memory memory = chunk.memory();
            long length = Math.min(wanted - done, chunk.filled - chunk.taken);
            Segments.copy(memory.base(), memory.offset() + chunk.taken, target, done, length);
            consume(chunk, length);
            done += length;
        }
        return wanted;
    }

    /** For the reader. Gives away what is next if it is large, and otherwise returns null. */
    @Nullable
    Buffer handOver() {
        if (size() < StreamEngine.LARGE_BYTES) {
            return null;
        }
        Chunk chunk = first();
        int length = (int) Math.min(Math.min(chunk.filled - chunk.taken, size()), StreamEngine.MAX_SHARED_BYTES);
        if (chunk.extensible || length < StreamEngine.LARGE_BYTES) {
            return null;
        }
        Memory memory = chunk.memory();
        Buffer taken = BufferHandle.untracked(memory, memory.offset() + chunk.taken, length);
        memory.retain();
        consume(chunk, length);
        return taken;
    }

    /** The chunk with the next byte, of which there must be one. */
    private Chunk first() {
        Chunk chunk = head;
        while (chunk.taken == chunk.filled) {
            chunk.free();
            chunk = Objects.requireNonNull(chunk.next);
            head = chunk;
        }
        return chunk;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Each counter has one writer.
    private void consume(Chunk chunk, long length) {
        chunk.taken += length;
        if (!chunk.extensible && chunk.taken == chunk.filled) {
            chunk.free();
        }
        removed += length;
    }

    /** Frees everything, once neither side will come back. */
    void clear() {
        for (Chunk chunk = head; chunk != null; chunk = chunk.next) {
            chunk.free();
        }
        removed = added;
    }
}
