package io.farwire.verbs;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.Struct;
import io.farwire.verbs.internal.VerbsStructs.IbvRecvWr;
import io.farwire.verbs.internal.VerbsStructs.IbvSge;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Native work requests, linked once, each with its own gather list. {@code ibv_send_wr} begins with the fields of
 * {@code ibv_recv_wr}, so this serves both. A request is named by its offset in the list.
 */
abstract class WorkList {
    final ByteBuffer bytes;
    final MemorySegment memory;
    final long base;

    private final int requestBytes;
    private final int capacity;
    private final int maxGather;

    /** From one request to the next: the request, its gather list, and any inline bytes. */
    private final int stride;

    /** Where the provider reports the request that it refused. */
    private final int refused;

    WorkList(Struct request, int capacity, int maxGather, int extraBytes) {
        this.capacity = Calls.inRange("capacity", capacity, 1, 1 << 20);
        this.maxGather = Calls.inRange("gather length", maxGather, 1, 1 << 10);
        requestBytes = (int) request.size();
        stride = extraBytesAt(0) + Math.ceilDiv(extraBytes, 16) * 16;
        bytes = Memory.structs((long) stride * capacity + Long.BYTES);
        memory = MemorySegment.ofBuffer(bytes);
        base = memory.address();
        refused = stride * capacity;
        for (int each = 0; each < refused; each += stride) {
            IbvRecvWr.NEXT.set(bytes, each, base + each + stride);
            IbvRecvWr.SG_LIST.set(bytes, each, base + each + requestBytes);
        }
    }

    /** How many requests the list holds. */
    public int capacity() {
        return capacity;
    }

    final int at(int index) {
        return Objects.checkIndex(index, capacity) * stride;
    }

    /** The place of a request's buffer descriptor; one past the last is where its extra bytes begin. */
    final int bufferAt(int request, int position) {
        return request + requestBytes + position * (int) IbvSge.TYPE.size();
    }

    final int extraBytesAt(int request) {
        return bufferAt(request, maxGather);
    }

    /** Makes this the request's last buffer. */
    final void setBuffer(int request, int position, long address, int length, int localKey) {
        int buffer = bufferAt(request, position);
        IbvSge.ADDR.set(bytes, buffer, address);
        IbvSge.LENGTH.set(bytes, buffer, length);
        IbvSge.LKEY.set(bytes, buffer, localKey);
        IbvRecvWr.NUM_SGE.set(bytes, request, position + 1);
    }

    final void appendBuffer(int request, long address, int length, int localKey) {
        int position = IbvRecvWr.NUM_SGE.get(bytes, request);
        if (position >= maxGather) {
            throw new IllegalStateException("This list was made for " + maxGather + " buffers in a request.");
        }
        setBuffer(request, position, address, length, localKey);
    }

    /** Posts a checked, non-empty range with one call, by cutting the chain after it for the moment. */
    final void post(String call, DataPath function, long queuePair, int from, int count) {
        int head = from * stride;
        int tail = head + (count - 1) * stride;
        IbvRecvWr.NEXT.set(bytes, tail, 0);
        int status = function.call(queuePair, base + head, base + refused);
        IbvRecvWr.NEXT.set(bytes, tail, base + tail + stride);
        // siw can refuse a request and still return 0.
        if (status != 0 || bytes.getLong(refused) != 0) {
            throw failure(call, status, head, count);
        }
    }

    private PostException failure(String call, int status, int head, int count) {
        long request = bytes.getLong(refused);
        bytes.putLong(refused, 0);
        // With no request named, all were queued, and it was the doorbell that failed.
        int posted = request == 0 ? count : (int) ((request - base - head) / stride);
        int errno = status == 0 ? Errno.EINVAL.code() : status == -1 ? Errno.EIO.code() : Math.abs(status);
        return new PostException(call, posted, count, errno);
    }
}
