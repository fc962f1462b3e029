package io.farwire.internal.transport.rdma.device;

/** Bits that say what a key allows. Local reading is always allowed. But for the last, the values are those of libibverbs. */
public final class AccessFlags {
    public static final int LOCAL_READ = 0;
    /** For receives, the results of READs and atomics, and beneath any remote right to change memory. */
    public static final int LOCAL_WRITE = 1;

    public static final int REMOTE_WRITE = 2;
    public static final int REMOTE_READ = 4;
    public static final int REMOTE_ATOMIC = 8;
    /** Windows may be bound to the registration. Only on a card that has them. */
    public static final int BIND = 16;

    /**
     * The card's writes may land in any order, though all before the completion that follows them. That is much faster behind
     * some processors, and is safe only for memory that nobody reads, or writes again, before such a completion.
     */
    public static final int RELAXED_ORDERING = 32;

    private AccessFlags() {}
}
