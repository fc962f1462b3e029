package io.farwire.internal.transport.rdma.datapath;

/**
 * The id of a work request, which is all that a failed completion tells. From the top: a generation of 22 bits and a
 * index of 20, which together name the link; the kind; and 20 bits of a buffer's index or a send's sequence number.
 */
public final class WorkId {
    public static final long RECEIVE = 0;
    public static final long SEND = 1L << 20;
    /** A READ or an atomic operation, which a later request's completion does not vouch for. */
    public static final long FETCH = 2L << 20;

    static final int NUMBER_MASK = (1 << 20) - 1;

    private static final long KIND_MASK = 3L << 20;
    private static final int INDEX_SHIFT = 22;
    private static final int GENERATION_SHIFT = 42;

    private WorkId() {}

    public static long owner(int index, long generation) {
        return generation << GENERATION_SHIFT | (long) index << INDEX_SHIFT;
    }

    public static long ownerOf(long id) {
        return id & -(1L << INDEX_SHIFT);
    }

    public static int indexOf(long id) {
        return (int) (id >>> INDEX_SHIFT) & NUMBER_MASK;
    }

    public static long kindOf(long id) {
        return id & KIND_MASK;
    }

    public static int numberOf(long id) {
        return (int) id & NUMBER_MASK;
    }
}
