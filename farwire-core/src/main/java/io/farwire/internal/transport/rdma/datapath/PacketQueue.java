package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.transport.SendHistory;
import java.lang.foreign.MemorySegment;

/** Where some packets lie in the staging ring, oldest first. It grows with the traffic, and its user bounds it. */
final class PacketQueue {
    private static final int LEAST_CAPACITY = 2;

    private int mask = LEAST_CAPACITY - 1;
    private long[] offsets = new long[LEAST_CAPACITY];
    private long[] ends = new long[LEAST_CAPACITY];
    private int[] sizes = new int[LEAST_CAPACITY];
    private int first;
    private int count;

    /** Makes space for one {@link #add}. It is a step apart so that a full heap cannot lose a packet. */
    void reserve() {
        if (count > mask) {
            resize(2 * count);
        }
    }

    /** For a link that has gone quiet. */
    void trim() {
        if (count < LEAST_CAPACITY && mask >= LEAST_CAPACITY) {
            resize(LEAST_CAPACITY);
        }
    }

    private void resize(int capacity) {
        long[] newOffsets = new long[capacity];
        long[] newEnds = new long[capacity];
        int[] newSizes = new int[capacity];
        for (int i = 0; i < count; i++) {
            int place = (first + i) & mask;
            newOffsets[i] = offsets[place];
            newEnds[i] = ends[place];
            newSizes[i] = sizes[place];
        }
        offsets = newOffsets;
        ends = newEnds;
        sizes = newSizes;
        first = 0;
        mask = capacity - 1;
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
