package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.transport.SendHistory;
import java.lang.foreign.MemorySegment;

/** Where some packets lie in the staging ring, oldest first. It grows with the traffic, and its user bounds it. */
final class PacketQueue {
    static final int LEAST_CAPACITY = 2;

    // The words of a packet.
    private static final int OFFSET = 0;
    private static final int BYTES = 1;
    private static final int END = 2;
    private static final int WORDS = 3;

    /** Kept, so that shrinking takes no heap. */
    private final long[] smallest = new long[LEAST_CAPACITY * WORDS];

    private long[] packets = smallest;
    private int mask = LEAST_CAPACITY - 1;
    private int first;
    private int count;

    /** Makes space for one {@link #add}. It is separate so that running out of heap cannot lose a packet. */
    void reserve() {
        if (count > mask) {
            moveTo(new long[2 * packets.length]);
        }
    }

    /** For a link that has gone quiet. Returns false if it still holds too many packets. */
    boolean tryShrink() {
        if (count < LEAST_CAPACITY && capacity() > LEAST_CAPACITY) {
            moveTo(smallest);
        }
        return capacity() == LEAST_CAPACITY;
    }

    private void moveTo(long[] other) {
        for (int i = 0; i < count; i++) {
            System.arraycopy(packets, at(i), other, i * WORDS, WORDS);
        }
        packets = other;
        first = 0;
        mask = other.length / WORDS - 1;
    }

    private int at(int index) {
        return ((first + index) & mask) * WORDS;
    }

    /** @param end the position in the ring that follows it */
    void add(long offset, int bytes, long end) {
        int at = at(count++);
        packets[at + OFFSET] = offset;
        packets[at + BYTES] = bytes;
        packets[at + END] = end;
    }

    /** Returns the position that follows the packet. */
    long remove() {
        long end = packets[at(0) + END];
        first = (first + 1) & mask;
        count--;
        return end;
    }

    int size() {
        return count;
    }

    int capacity() {
        return mask + 1;
    }

    long firstOffset() {
        return packets[at(0) + OFFSET];
    }

    int firstBytes() {
        return (int) packets[at(0) + BYTES];
    }

    void forEachFrame(MemorySegment memory, SendHistory.Visitor visitor) {
        for (int i = 0; i < count; i++) {
            long offset = packets[at(i) + OFFSET];
            forEachFrame(memory, offset, offset + packets[at(i) + BYTES], visitor);
        }
    }

    /** The frames of one of this end's own packets. */
    static void forEachFrame(MemorySegment memory, long start, long end, SendHistory.Visitor visitor) {
        SendHistory.forEachFrame(memory, start + Packet.HEADER_BYTES, end, visitor);
    }
}
