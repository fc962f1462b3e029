package io.farwire.internal.runtime.memory;

import io.farwire.Buffer;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One reference to some memory, in the application's hands. A handle is never reused, so a stale one cannot do harm. */
@SuppressWarnings("ReachabilityFenceUsage") // A call that throws has no result for a fence to protect.
public final class BufferHandle implements Buffer {
    private enum State {
        OWNED,
        SENDING,
        GONE
    }

    private final Memory memory;
    private final long offset;
    private final long capacity;
    private final boolean writable;
    private LeakDetector.@Nullable Entry entry;
    private long length;
    private State state = State.OWNED;
    private @Nullable MemorySegment segment;

    /** A handle for the application. It takes over one of the caller's references. The offset is in the slab. */
    public BufferHandle(Memory memory, long offset, long length, boolean writable) {
        this(memory, offset, length, writable, true);
    }

    private BufferHandle(Memory memory, long offset, long length, boolean writable, boolean tracked) {
        this.memory = memory;
        this.offset = offset;
        this.capacity = length;
        this.length = length;
        this.writable = writable;
        if (tracked) {
            segment = view(memory, offset, length, writable);
            entry = memory.slab().leaks().track(segment, memory);
        }
    }

    /** A handle that Farwire's own code closes, and that so needs no watching for leaks. */
    public static BufferHandle untracked(Memory memory, long offset, long length) {
        return new BufferHandle(memory, offset, length, true, false);
    }

    /** As {@link #slice}, for Farwire's own code. */
    public BufferHandle untrackedSlice(long from, long bytes) {
        Objects.checkFromIndexSize(from, bytes, length);
        share();
        return untracked(memory, offset + from, bytes);
    }

    private static MemorySegment view(Memory memory, long offset, long length, boolean writable) {
        MemorySegment view = memory.base().asSlice(offset, length);
        return writable ? view : view.asReadOnly();
    }

    /** Checks that the application may use {@code buffer} now, with the node that owns {@code pool}. */
    public static BufferHandle of(Buffer buffer, MemoryPool pool) {
        if (!(buffer instanceof BufferHandle handle) || !pool.owns(handle.memory.slab())) {
            throw new IllegalArgumentException(
                    "This buffer belongs to another node. Take one from the connection's node, or send its segment.");
        }
        handle.checkOwned();
        return handle;
    }

    /** As {@link #of}, for a buffer that is to be filled. */
    public static BufferHandle writable(Buffer buffer, MemoryPool pool) {
        BufferHandle handle = of(buffer, pool);
        if (!handle.writable) {
            throw new IllegalArgumentException("This buffer is a read-only slice, so nothing can be received into it.");
        }
        return handle;
    }

    /** Adds the first {@code bytes} to a gather list, with a reference of its own. */
    public void addTo(GatherList parts, long bytes) {
        share();
        parts.add(memory, offset, bytes);
    }

    /** Keeps the application off the buffer until {@link #handBack()}. */
    public void lendOut() {
        state = State.SENDING;
    }

    public void handBack() {
        state = State.OWNED;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public Buffer length(long newLength) {
        checkOwned();
        if (newLength < 0 || newLength > capacity) {
            throw new IllegalArgumentException(
                    "This buffer holds 0 to %d bytes, not %d.".formatted(capacity, newLength));
        }
        length = newLength;
        return this;
    }

    @Override
    public MemorySegment segment() {
        checkOwned();
        MemorySegment view = segment;
        if (view == null || view.byteSize() != length) {
            view = view(memory, offset, length, writable);
            if (entry != null) {
                // The caller may keep only this view, so it has to be the one that is watched.
                entry = entry.moveTo(view);
            }
            Reference.reachabilityFence(segment);
            segment = view;
        }
        return view;
    }

    @Override
    public Buffer slice(long from, long bytes) {
        checkOwned();
        Objects.checkFromIndexSize(from, bytes, length);
        share();
        return new BufferHandle(memory, offset + from, bytes, false);
    }

    @Override
    public void close() {
        if (state == State.OWNED) {
            state = State.GONE;
            if (entry == null) {
                memory.release();
            } else {
                entry.release();
                Reference.reachabilityFence(segment);
            }
        }
    }

    private void share() {
        memory.retain();
        Reference.reachabilityFence(segment);
    }

    private void checkOwned() {
        if (state != State.OWNED) {
            throw new IllegalStateException(
                    "This buffer has been sent or closed. To use one payload more than once, send slices of it.");
        }
    }
}
