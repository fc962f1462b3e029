package io.farwire.internal.card.verbs;

import io.farwire.verbs.SendList;
import java.lang.foreign.MemorySegment;

/** The pieces of staged inline requests. They are copied at the post, since the caller may patch them until then. */
final class InlineData {
    /** The caller vouches for inline addresses, as it would in C. */
    @SuppressWarnings("restricted")
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private final long[] addresses;
    private final int[] lengths;
    private final int[] requests;
    private int count;

    InlineData(int maxPieces) {
        addresses = new long[maxPieces];
        lengths = new int[maxPieces];
        requests = new int[maxPieces];
    }

    void add(int request, long address, int length) {
        addresses[count] = address;
        lengths[count] = length;
        requests[count++] = request;
    }

    void moveInto(SendList list) {
        int pieces = count;
        count = 0;
        for (int i = 0; i < pieces; i++) {
            list.addInline(requests[i], MEMORY, addresses[i], lengths[i]);
        }
    }
}
