package io.farwire.internal.transport;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;

/** Frames that have to wait, copied into a chain of pooled blocks. Empty, it holds no memory. Its user bounds it. */
public final class FrameQueue {
    private static final int CHUNK_BYTES = 32 * 1024;
    private static final long END_OF_CHUNK = 0;

    private final MemoryPool pool;
    private final ArrayList<Memory> chunks = new ArrayList<>(0);
    private MemorySegment tail = MemorySegment.NULL;
    private MemorySegment head = MemorySegment.NULL;
    private long writeAt;
    private long writeEnd;
    private long readAt;
    private long bytes;

    public FrameQueue(MemoryPool pool) {
        this.pool = pool;
    }

    /** Reserves a body of up to {@code length} bytes, and returns its offset in {@link #claimed()}. */
    public long claim(int length) {
        int needed = Wire.footprint(length) + Wire.HEADER_BYTES;
        if (writeEnd - writeAt < needed) {
            addChunk(needed);
        }
        return writeAt + Wire.HEADER_BYTES;
    }

    private void addChunk(int needed) {
        if (bytes == 0) {
            clear();
        }
        // First, so that a full heap cannot lose the chunk.
        chunks.ensureCapacity(chunks.size() + 1);
        Memory chunk = pool.take(Math.max(needed, CHUNK_BYTES));
        if (chunks.isEmpty()) {
            head = chunk.base();
            readAt = chunk.offset();
        } else {
            tail.set(Wire.LONG, writeAt, END_OF_CHUNK);
        }
        chunks.add(chunk);
        tail = chunk.base();
        writeAt = chunk.offset();
        writeEnd = writeAt + chunk.capacity();
    }

    public MemorySegment claimed() {
        return tail;
    }

    public void commit(int tag, int length) {
        tail.set(Wire.LONG, writeAt, Wire.header(tag, length));
        writeAt += Wire.footprint(length);
        bytes += Wire.footprint(length);
    }

    public void add(int tag, MemorySegment memory, long offset, int length) {
        long at = claim(length);
        Segments.copy(memory, offset, tail, at, length);
        commit(tag, length);
    }

    public boolean isEmpty() {
        return bytes == 0;
    }

    public long bytes() {
        return bytes;
    }

    /** The oldest frame's header. Ask for it before the frame's {@link #memory()} and {@link #offset()}. */
    public long header() {
        long header = head.get(Wire.LONG, readAt);
        while (header == END_OF_CHUNK) {
            chunks.removeFirst().release();
            head = chunks.getFirst().base();
            readAt = chunks.getFirst().offset();
            header = head.get(Wire.LONG, readAt);
        }
        return header;
    }

    public MemorySegment memory() {
        return head;
    }

    public long offset() {
        return readAt + Wire.HEADER_BYTES;
    }

    /** Copies the oldest frame to the link, and returns false if that has no space. It stays in the queue. */
    public boolean copyTo(FrameSink link) {
        long header = header();
        int length = Wire.length(header);
        long at = link.claim(length);
        if (at == Link.NO_SPACE) {
            return false;
        }
        Segments.copy(head, offset(), link.claimed(), at, length);
        link.commit(Wire.tag(header), length);
        return true;
    }

    public void remove() {
        int footprint = Wire.footprint(Wire.length(header()));
        readAt += footprint;
        bytes -= footprint;
        if (bytes == 0) {
            clear();
        }
    }

    /** Shows and removes every frame. */
    public void drainTo(SendHistory.Visitor visitor) {
        while (!isEmpty()) {
            long header = header();
            visitor.visit(Wire.tag(header), head, offset(), Wire.length(header));
            remove();
        }
    }

    public void clear() {
        while (!chunks.isEmpty()) {
            chunks.removeLast().release();
        }
        bytes = 0;
        writeAt = 0;
        writeEnd = 0;
    }
}
