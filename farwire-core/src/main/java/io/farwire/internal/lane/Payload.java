package io.farwire.internal.lane;

import io.farwire.Buffer;
import io.farwire.Message;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.LeakDetector;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A message as the application sees it: either a lane's reused view, or a handle that holds a reference. */
@SuppressWarnings("ReachabilityFenceUsage") // An access that throws has no result for a fence to protect.
public final class Payload implements Message {
    private static final long INVALID = -1;

    /** Where a view's bytes are when no count can keep them: in a ring, a receive buffer or a slot. */
    interface Keeper {
        /** Memory that holds the payload for as long as is needed, with a reference that lasts for the callback. */
        Memory keep(Payload view);

        /** The block behind the view, if it has one to itself. */
        @Nullable
        Memory block();
    }

    /** What a request has beyond its payload. Any thread may ask. */
    public interface Request {
        long id();

        /** Negative once the deadline has passed. */
        long nanosLeft();

        /** Whether its sender has cancelled it, or its time is up. */
        boolean isWithdrawn();

        boolean hasLostConnection();

        /** It will be asked after its callback has returned. */
        void keep();
    }

    private final @Nullable Keeper keeper;
    private final AtomicReference<@Nullable Memory> held = new AtomicReference<>();

    MemorySegment base = MemorySegment.NULL;
    long offset;
    private long length = INVALID;
    private @Nullable Request request;
    String lane = "";

    /** A retained message's segment, whose reachability decides when a leaked one is reclaimed. */
    private @Nullable MemorySegment view;

    private LeakDetector.@Nullable Entry entry;

    Payload(@Nullable Keeper keeper) {
        this.keeper = keeper;
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"
    }) // A skipped store skips the collector's barrier.
    void show(MemorySegment memory, long from, long bytes) {
        if (base != memory) {
            base = memory;
        }
        offset = from;
        length = bytes;
        if (request != null) {
            request = null;
        }
    }

    /** Makes the payload that is being shown a request. */
    public void showAs(Request owed) {
        request = owed;
    }

    void hide() {
        length = INVALID;
    }

    boolean isShown() {
        return length != INVALID;
    }

    /** What the payload lies in, from {@link #offset()}. Reading it directly saves making a slice. */
    public MemorySegment base() {
        return base;
    }

    public long offset() {
        return offset;
    }

    /** The counted memory that the payload lies in, if it can be shared as it is. */
    @Nullable
    Memory sharable() {
        Memory memory = keeper != null ? keeper.block() : held.get();
        return memory == null ? null : memory.sharable();
    }

    @Override
    public long length() {
        if (length == INVALID) {
            throw new IllegalStateException(
                    keeper == null
                            ? "This message has been closed."
                            : "A message is valid only until its callback returns. Call retain() to keep it.");
        }
        return length;
    }

    @Override
    public boolean isRequest() {
        var _ = length();
        return request != null;
    }

    @Override
    public long requestId() {
        return request().id();
    }

    @Override
    public Duration timeLeft() {
        return Duration.ofNanos(Math.max(0, request().nanosLeft()));
    }

    @Override
    public boolean isCancelled() {
        return request().isWithdrawn() || request().hasLostConnection();
    }

    /** Whether it is a request that the application should not be given any more. */
    public boolean isWithdrawn() {
        return request != null && request.isWithdrawn();
    }

    private Request request() {
        var _ = length();
        if (request == null) {
            throw new IllegalStateException("This message is not a request.");
        }
        return request;
    }

    @Override
    public String lane() {
        var _ = length();
        return lane;
    }

    private long at(long from, int bytes) {
        // The JDK's check of a range is no intrinsic, and serves only for its message.
        return offset
                + (from >= 0 && from <= length() - bytes ? from : Objects.checkFromIndexSize(from, bytes, length()));
    }

    @Override
    public byte getByte(long from) {
        byte value = base.get(ValueLayout.JAVA_BYTE, at(from, 1));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public int getInt(long from) {
        int value = base.get(Wire.INT, at(from, Integer.BYTES));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public long getLong(long from) {
        long value = base.get(Wire.LONG, at(from, Long.BYTES));
        Reference.reachabilityFence(this);
        return value;
    }

    @Override
    public void copyTo(long from, MemorySegment target, long targetOffset, long bytes) {
        Segments.copy(base, offset + Objects.checkFromIndexSize(from, bytes, length()), target, targetOffset, bytes);
        Reference.reachabilityFence(this);
    }

    @Override
    public MemorySegment segment() {
        long bytes = length();
        return view != null ? view : base.asSlice(offset, bytes).asReadOnly();
    }

    @Override
    public byte[] toByteArray() {
        byte[] copy = segment().toArray(ValueLayout.JAVA_BYTE);
        Reference.reachabilityFence(this);
        return copy;
    }

    @Override
    public Message retain() {
        Payload handle = new Payload(null);
        Memory memory = share();
        handle.show(memory.base(), memory.offset(), length);
        handle.lane = lane;
        if (request != null) {
            request.keep();
            handle.request = request;
        }
        MemorySegment whole = handle.segment();
        handle.view = whole;
        handle.entry = memory.slab().leaks().track(whole, memory);
        handle.held.setRelease(memory);
        return handle;
    }

    @Override
    public Buffer slice(long from, long bytes) {
        Objects.checkFromIndexSize(from, bytes, length());
        Memory memory = share();
        return new BufferHandle(memory, memory.offset() + from, bytes, false);
    }

    /** The payload in memory that may be kept, with a reference for the caller. */
    public Memory share() {
        var _ = length();
        Memory memory = keeper != null ? keeper.keep(this) : held.get();
        if (memory == null) {
            throw new IllegalStateException("This message has been closed.");
        }
        memory.retain();
        Reference.reachabilityFence(this);
        return memory;
    }

    @Override
    public void close() {
        if (held.getAndSet(null) != null) {
            hide();
            Objects.requireNonNull(entry).release();
            Reference.reachabilityFence(this);
        }
    }
}
