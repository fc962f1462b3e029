package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_WC_RECV;
import static io.farwire.verbs.internal.Constants.IBV_WC_WITH_IMM;

import io.farwire.verbs.internal.Field;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.VerbsStructs.IbvWc;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A reusable batch of completions, filled by {@link CompletionQueue#poll} and read by index. For one thread at a time;
 * it needs no closing. Of a failed request, only the id, status, queue-pair number and vendor error are valid.
 */
public final class Completions {
    private static final CompletionStatus[] STATUSES = CompletionStatus.values();

    final long address;

    private final ByteBuffer bytes;
    private final int capacity;
    private int count;

    /** Makes space for this many completions. */
    public Completions(int capacity) {
        this.capacity = Calls.inRange("capacity", capacity, 1, 1 << 20);
        this.bytes = Memory.structs(IbvWc.TYPE.size() * capacity);
        this.address = MemorySegment.ofBuffer(bytes).address();
    }

    /** The most that one poll returns. */
    public int capacity() {
        return capacity;
    }

    /** How many the last poll returned. */
    public int count() {
        return count;
    }

    /** The id that the request was posted with. */
    public long id(int index) {
        return IbvWc.WR_ID.get(bytes, at(index));
    }

    /** Whether the status is {@link CompletionStatus#SUCCESS}. */
    public boolean succeeded(int index) {
        return read(IbvWc.STATUS, index) == 0;
    }

    /** How the request ended. */
    public CompletionStatus status(int index) {
        return Calls.decode(STATUSES, read(IbvWc.STATUS, index));
    }

    /** The {@link QueuePair#number} of the queue pair that the request was posted on. */
    public int queuePairNumber(int index) {
        return read(IbvWc.QP_NUM, index);
    }

    /** The maker's own code for a failure. */
    public int vendorError(int index) {
        return read(IbvWc.VENDOR_ERR, index);
    }

    /** Whether the request came from the receive queue. */
    public boolean isReceive(int index) {
        return (read(IbvWc.OPCODE, index) & IBV_WC_RECV) != 0;
    }

    /** How many bytes a receive got, unsigned. */
    public int length(int index) {
        return read(IbvWc.BYTE_LEN, index);
    }

    /** Whether the message carried immediate data. */
    public boolean hasImmediate(int index) {
        return (read(IbvWc.WC_FLAGS, index) & IBV_WC_WITH_IMM) != 0;
    }

    /** The immediate data, as the sender gave it. */
    public int immediate(int index) {
        return Memory.networkOrder(read(IbvWc.IMM_DATA, index));
    }

    @SuppressWarnings("ReachabilityFenceUsage") // The poll is over, and cannot have thrown.
    void filled(int polled) {
        count = polled;
        Reference.reachabilityFence(bytes);
    }

    private int read(Field.U32 field, int index) {
        return field.get(bytes, at(index));
    }

    private int at(int index) {
        return Objects.checkIndex(index, count) * (int) IbvWc.TYPE.size();
    }
}
