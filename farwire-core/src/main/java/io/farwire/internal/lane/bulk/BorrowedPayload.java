package io.farwire.internal.lane.bulk;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Segments;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The payload of a blocking send that the budget has no space to copy. The loop reads it where it lies, piece by piece,
 * while its caller waits. Waiting for a copy instead could deadlock: the budget may be full of messages that their
 * receiver will take only after this one.
 */
public final class BorrowedPayload implements Completion {
    private final CompletableFuture<Void> sent = new CompletableFuture<>();
    private final long length;
    private MemorySegment source;
    private @Nullable Memory copy;
    private volatile long position;

    public BorrowedPayload(MemorySegment source) {
        this.source = source;
        this.length = source.byteSize();
    }

    public long length() {
        return length;
    }

    /** Completes once the loop has finished with the payload. */
    public CompletableFuture<Void> sent() {
        return sent;
    }

    /** How much the loop has read. */
    public long position() {
        return position;
    }

    synchronized void read(long from, MemorySegment target, long offset, long bytes) {
        Segments.copy(source, from, target, offset, bytes);
        position = from + bytes;
    }

    /** Has the rest go from a copy after all, so that the caller need not wait. It takes over the block. */
    public synchronized void recall(Memory block) {
        if (sent.isDone()) {
            block.release();
        } else {
            copy = block;
            source = block.base().asSlice(block.offset(), length).copyFrom(source);
        }
    }

    @Override
    public synchronized void onComplete(long value, @Nullable FarwireException failure) {
        if (copy != null) {
            copy.release();
        }
        if (failure == null) {
            sent.complete(null);
        } else {
            sent.completeExceptionally(failure);
        }
    }
}
