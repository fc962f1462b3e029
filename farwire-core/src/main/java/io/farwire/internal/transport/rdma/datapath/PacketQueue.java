package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.transport.SendHistory;
import java.lang.foreign.MemorySegment;

/** Where some packets lie in the staging ring, oldest first. Its user keeps within the capacity. */
final class PacketQueue {
    private final int mask;
    private final long[] offsets;
    private final long[] ends;
    private final int[] sizes;
    private int first;
    private int count;

    PacketQueue(int leastCapacity) {
        int capacity = Integer.highestOneBit(2 * leastCapacity - 1);
        mask = capacity - 1;
        offsets = new long[capacity];
        ends = new long[capacity];
        sizes = new int[capacity];
    }

    /** @param end the position in the ring that follows it */
    void add(long offset, int bytes, long end) {
        int place = (first + count++) & mask;
        offsets[place] = offset;
        sizes[place] = bytes;
        ends[place] = end;
    }

    /** Returns the position that follows the packet. */
    long remove() {
        long end = ends[first];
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
        return offsets[first];
    }

    int firstBytes() {
        return sizes[first];
    }

    void forEachFrame(MemorySegment memory, SendHistory.Visitor visitor) {
        for (int i = 0; i < count; i++) {
            int place = (first + i) & mask;
            forEachFrame(memory, offsets[place], offsets[place] + sizes[place], visitor);
        }
    }

    /** The frames of one of this end's own packets. */
    static void forEachFrame(MemorySegment memory, long start, long end, SendHistory.Visitor visitor) {
        SendHistory.forEachFrame(memory, start + Packet.HEADER_BYTES, end, visitor);
    }
}
