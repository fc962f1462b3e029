package io.farwire.verbs;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.Struct;
import io.farwire.verbs.internal.VerbsStructs.IbvRecvWr;
import io.farwire.verbs.internal.VerbsStructs.IbvSge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Native work requests, linked once, each with its own gather list. {@code ibv_send_wr} begins with the fields of
 * {@code ibv_recv_wr}, so this serves both.
 *
 * <p>The memory belongs to the garbage collector, so a list cannot be used after it is freed. It is written by address,
 * after one index check, so each method that writes ends with {@link #keepAlive}.
 */
abstract class WorkList {
    private final MemorySegment memory;
    private final long requestBytes;
    private final int capacity;
    private final int maxGather;
    /** From one request to the next: the request, its gather list, and any inline bytes. */
    private final long stride;

    private final long first;
    /** Where the provider reports the request that it refused. */
    private final long refused;

    WorkList(Struct request, int capacity, int maxGather, int extraBytes) {
        this.capacity = Calls.inRange("capacity", capacity, 1, 1 << 20);
        this.maxGather = Calls.inRange("gather length", maxGather, 1, 1 << 10);
        this.requestBytes = request.size();
        this.stride = requestBytes + maxGather * IbvSge.TYPE.size() + Math.ceilDiv(extraBytes, 16) * 16L;
        this.memory = Arena.ofAuto().allocate(stride * capacity + Long.BYTES, 64);
        this.first = memory.address();
        this.refused = first + stride * capacity;
        for (long each = first; each < refused; each += stride) {
            IbvRecvWr.NEXT.set(each, each + stride);
            IbvRecvWr.SG_LIST.set(each, each + requestBytes);
        }
        keepAlive();
    }

    /** How many requests the list holds. */
    public int capacity() {
        return capacity;
    }

    final long at(int index) {
        return first + Objects.checkIndex(index, capacity) * stride;
    }

    /** The address of a request's buffer descriptor; one past the last is where its extra bytes begin. */
    final long bufferAt(long request, int position) {
        return request + requestBytes + position * IbvSge.TYPE.size();
    }

    final long extraBytesAt(long request) {
        return bufferAt(request, maxGather);
    }

    /** Makes this the request's last buffer. */
    final void setBuffer(long request, int position, long address, int length, int localKey) {
        long buffer = bufferAt(request, position);
        IbvSge.ADDR.set(buffer, address);
        IbvSge.LENGTH.set(buffer, length);
        IbvSge.LKEY.set(buffer, localKey);
        IbvRecvWr.NUM_SGE.set(request, position + 1);
        keepAlive();
    }

    final void appendBuffer(long request, long address, int length, int localKey) {
        int position = IbvRecvWr.NUM_SGE.get(request);
        if (position >= maxGather) {
            throw new IllegalStateException("This list was made for " + maxGather + " buffers in a request.");
        }
        setBuffer(request, position, address, length, localKey);
    }

    /** Posts a checked, non-empty range with one call, by cutting the chain after it for the moment. */
    final void post(String call, DataPath function, long queuePair, int from, int count) {
        long head = first + from * stride;
        long tail = head + (count - 1) * stride;
        IbvRecvWr.NEXT.set(tail, 0);
        int status = function.call(queuePair, head, refused);
        IbvRecvWr.NEXT.set(tail, tail + stride);
        // siw can refuse a request and still return 0.
        if (status != 0 || Memory.getLong(refused) != 0) {
            throw failure(call, status, head, count);
        }
        keepAlive();
    }

    private PostException failure(String call, int status, long head, int count) {
        long request = Memory.getLong(refused);
        Memory.setLong(refused, 0);
        keepAlive();
        // With no request named, all were queued, and it was the doorbell that failed.
        int posted = request == 0 ? count : (int) ((request - head) / stride);
        int errno = status == 0 ? Errno.EINVAL.code() : status == -1 ? Errno.EIO.code() : Math.abs(status);
        return new PostException(call, posted, count, errno);
    }

    @SuppressWarnings("ReachabilityFenceUsage") // Nothing touches the memory after an exception.
    final void keepAlive() {
        Reference.reachabilityFence(memory);
    }
}
